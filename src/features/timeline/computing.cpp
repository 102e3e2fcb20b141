#include "features/timeline/computing.hpp"

#include <numeric>

#include "base/gallop.hpp"
#include "base/names.hpp"
#include "engine/time/samples.hpp"

namespace rankscope::server {
namespace {

constexpr size_t looks_a_tile = 60'000;
constexpr size_t most_looks_a_bin = 7;
constexpr size_t most_threads_a_row = 4;

/// Looks at one thread, at rising times.
class Onlooker {
 public:
  Onlooker(const Scene& scene, const ComputingFunctions& functions, ThreadRef thread)
      : scene_(scene),
        functions_(functions),
        thread_(thread),
        samples_(std::ranges::equal_range(scene.trace.ranks[thread.rank].samples,
                                          static_cast<uint32_t>(thread.thread), {}, &Sample::thread)) {}

  /// A sample counts if it lies within `reach` and, if `is_close`, no call begins or ends in between.
  int32_t function_at(Time time, Time reach, bool is_close) {
    const Rank& rank = scene_.trace.ranks[thread_.rank];
    if (thread_.thread >= std::ssize(rank.threads)) return -1;
    const Scene::Spot spot =
        is_close || functions_.has_regions ? scene_.spot_at(thread_, time, call_hint_) : Scene::Spot();
    const Interval near{time - reach, time + reach};
    if (const Sample* sample = nearest(time, is_close ? near.within(spot.stretch) : near))
      return functions_.of_frame[sample->frame];
    for (CallId id = spot.call; id.exists(); id = scene_.parent_of(thread_.rank, id))
      if (const int32_t function = functions_.of_site[rank.calls[id].site]; function >= 0) return function;
    return -1;
  }

 private:
  const Sample* nearest(Time time, Interval within) {
    sample_hint_ = gallop(samples_.size(), sample_hint_, [&](size_t i) { return samples_[i].time >= time; });
    const Sample* best = nullptr;
    for (const size_t index : {sample_hint_ - 1, sample_hint_}) {
      if (index >= samples_.size()) continue;
      const Sample& sample = samples_[index];
      if (sample.time >= within.begin && sample.time <= within.end &&
          (best == nullptr || sample.time - time < time - best->time))
        best = &sample;
    }
    return best;
  }

  const Scene& scene_;
  const ComputingFunctions& functions_;
  ThreadRef thread_;
  std::span<const Sample> samples_;
  size_t call_hint_ = SIZE_MAX, sample_hint_ = 0;
};

std::vector<int32_t> functions_of_row(const Scene& scene, const ComputingFunctions& functions,
                                      const Tile& tile, const std::vector<ThreadRef>& row) {
  const size_t cells = tile.rows.size() * tile.grid.count;
  const size_t looks = std::clamp<size_t>(looks_a_tile / cells, 1, most_looks_a_bin);
  const size_t stride = (cells + looks_a_tile - 1) / looks_a_tile;
  const Time spacing = (static_cast<Time>(stride) << tile.grid.shift) / static_cast<Time>(looks);
  const Time period = scene.trace.sample_period;
  // With only a few samples in sight, one that coloured its whole period would speak for other code.
  const bool is_close = tile.grid.span().length() < 20 * period;
  std::vector<Onlooker> threads;
  const size_t count = std::min(row.size(), most_threads_a_row);
  threads.reserve(count);
  for (size_t i = 0; i < count; ++i) threads.emplace_back(scene, functions, row[i * row.size() / count]);
  std::vector<int32_t> bins(tile.grid.count), seen;
  for (size_t bin = 0, turn = 0; bin < bins.size(); bin += stride) {
    const Time begin = (tile.grid.first + static_cast<Time>(bin)) << tile.grid.shift;
    seen.clear();
    for (Time look = 0; look < static_cast<Time>(looks); ++look)
      if (const int32_t function = threads[turn++ % count].function_at(
              begin + look * spacing + spacing / 2, std::max(spacing / 2, period * 3 / 5), is_close);
          function >= 0)
        seen.push_back(function);
    const auto commonest = std::ranges::max_element(
        seen, {}, [&](int32_t function) { return std::ranges::count(seen, function); });
    std::fill_n(&bins[bin], std::min(stride, bins.size() - bin), commonest != seen.end() ? *commonest : -1);
  }
  return bins;
}

}  // namespace

ComputingFunctions::ComputingFunctions(const Engine& engine) {
  const Trace& trace = engine.trace;
  std::map<std::string, int32_t> numbers;
  const auto number_of = [&](const std::string& function) {
    const auto [entry, is_new] = numbers.try_emplace(short_function(function), names.size());
    if (is_new) names.push_back(entry->first);
    return entry->second;
  };
  if (std::ranges::any_of(trace.ranks, [](const Rank& rank) { return !rank.samples.empty(); }))
    for (FrameId frame(0); frame < trace.frames.size(); ++frame)
      of_frame.push_back(
          number_of(function_around(trace.locations[trace.frames[own_frame(trace, frame)].location])));
  for (const Site& site : trace.sites) {
    const Function& function = trace.functions[site.function];
    const std::string& caller = trace.locations[site.location].caller;
    const bool is_work = function.construct == Construct::share || function.construct == Construct::task;
    const bool is_region = !is_mpi(function.kind) && function.construct == Construct::none &&
                           function.paradigm != Paradigm::io && !is_device_runtime(function.role);
    of_site.push_back(is_work || is_region ? number_of(is_work && !caller.empty() ? caller : function.name)
                                           : -1);
    has_regions = has_regions || of_site.back() >= 0;
  }
}

TileFunctions functions_in(const Engine& engine, const Tile& tile) {
  const auto& functions = engine.get<ComputingFunctions>();
  if (functions.names.empty()) return {};
  const auto& scene = engine.get<Scene>();
  auto rows = map_in_parallel(
      tile.rows.size(), [&](size_t row) { return functions_of_row(scene, functions, tile, tile.rows[row]); });
  std::vector<uint64_t> weights(functions.names.size());
  const uint8_t* computing = tile.shares.data() + static_cast<size_t>(Category::compute);
  for (std::vector<int32_t>& row : rows)
    for (int32_t& function : row) {
      if (*computing == 0) function = -1;
      if (function >= 0) weights[function] += *computing;
      computing += category_count;
    }
  std::vector<size_t> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t function) { return weights[function] == 0; });
  std::ranges::stable_sort(order, std::greater(), [&](size_t function) { return weights[function]; });
  order.resize(std::min<size_t>(order.size(), UINT8_MAX));
  TileFunctions found;
  std::vector<uint8_t> bytes(weights.size());
  for (const size_t function : order) {
    found.names.push_back(functions.names[function]);
    bytes[function] = static_cast<uint8_t>(found.names.size());
  }
  for (const std::vector<int32_t>& row : rows)
    for (const int32_t function : row) found.bins.push_back(function >= 0 ? bytes[function] : 0);
  return found;
}

}  // namespace rankscope::server
