// Where a function ran, from regions or from samples, as scalings that make it faster.
#include <map>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "engine/replay/scalings.hpp"
#include "engine/time/samples.hpp"

namespace rankscope {
namespace {

struct SampledWork {
  double computation = 0;  ///< in sample periods
  double samples = 0, hits = 0;

  void add(const SampledWork& other) {
    computation += other.computation;
    samples += other.samples;
    hits += other.hits;
  }

  /// Work that is short may miss every sample by chance, and then takes `usual`. Longer work was asleep.
  double share(double usual) const {
    if (samples > 0) return hits / samples;
    return computation < 5 ? usual : 0;
  }
};

/// A thread's time from one call of MPI or a thread runtime to the next, failed polls aside.
struct SampledStretch {
  Interval interval;
  std::pair<uint32_t, uint32_t> sites;
  SampledWork work;
};

std::vector<SampledStretch> sampled_stretches(const Trace& trace, const Rank& rank, uint32_t thread,
                                              const std::vector<bool>& chosen) {
  std::vector<SampledStretch> stretches;
  const Sample* sample = std::ranges::lower_bound(rank.samples, thread, {}, &Sample::thread);
  Time begin = 0;
  Time polling = 0;
  SiteId before;
  const auto end_at = [&](Time end, SiteId after) {
    const Interval interval{begin, end};
    SampledWork work{seconds(interval.length() - polling) / seconds(trace.sample_period)};
    for (; sample != rank.samples.end() && sample->thread == thread && sample->time < end; ++sample) {
      work.samples += sample->time >= begin ? 1 : 0;
      work.hits += sample->time >= begin && chosen[sample->frame] ? 1 : 0;
    }
    if (interval.length() > 0) stretches.push_back({interval, {before, after}, work});
  };
  for (const Call& call : rank.calls_of(rank.threads[thread])) {
    const bool is_own = !trace.is_mpi_call(call) && !is_between_threads(trace, call.site);
    if (is_own || call.is(Call::within_mpi) || trace.construct_of(call) == Construct::release) continue;
    if (call.is(Call::folded)) {
      polling += rank.fold_of(call).busy;
      continue;
    }
    end_at(call.enter, call.site);
    begin = call.leave;
    polling = 0;
    before = call.site;
  }
  end_at(rank.last_seen, SiteId());
  return stretches;
}

/// Most stretches are too short to judge by their own samples: chance would speed up one rank here and
/// another there, and they would wait for each other. So those between the same two call sites are pooled.
std::vector<simulation::Scaling> scale_stretches(const std::vector<SampledStretch>& stretches,
                                                 double speedup) {
  const auto stands_alone = [](const SampledStretch& stretch) { return stretch.work.computation >= 100; };
  std::map<std::pair<uint32_t, uint32_t>, SampledWork> pools;
  SampledWork whole;
  for (const SampledStretch& stretch : stretches) {
    whole.add(stretch.work);
    if (!stands_alone(stretch)) pools[stretch.sites].add(stretch.work);
  }
  std::vector<simulation::Scaling> scalings;
  for (const SampledStretch& stretch : stretches) {
    const double share = (stands_alone(stretch) ? stretch.work : pools[stretch.sites]).share(whole.share(0));
    if (share > 0) scalings.push_back({stretch.interval, 1 - share + share / speedup});
  }
  return scalings;
}

/// "ns::Grid::swap(int)" answers to that, to "ns::Grid::swap", to "Grid::swap" and to "swap".
bool function_answers_to(const std::string& function, const std::string& name) {
  return function == name || ("::" + short_function(function)).ends_with("::" + name) ||
         function.ends_with("): " + name);  // PyTorch's "train.py(12): augment"
}

/// `scale(rank, thread)` gives the row of a working thread or a stream.
template <class Scale>
Scalings scale_threads(const Trace& trace, const Scale& scale) {
  Scalings scalings = scalings_by_thread(trace);
  for_each_in_parallel(scalings.size(), [&](size_t row) {
    const Rank& rank = trace.ranks[row % trace.ranks.size()];
    const auto thread = static_cast<uint32_t>(row / trace.ranks.size());
    if (thread < rank.threads.size() && rank.computes_on(thread)) scalings[row] = scale(rank, thread);
  });
  return scalings;
}

/// The kernels and copies that were launched within calls at the `wanted` sites; sorted.
std::vector<CallId> launched_within(const Rank& rank, const std::vector<bool>& wanted) {
  std::vector<bool> is_within;
  is_within.reserve(rank.calls.size());
  uint16_t outer = UINT16_MAX;  // the depth of the wanted call that is under way
  for (const Call& call : rank.calls) {
    if (call.depth <= outer) outer = wanted[call.site] ? call.depth : UINT16_MAX;
    is_within.push_back(call.depth >= outer);
  }
  std::vector<CallId> launched;
  for (const Dependency& row : rank.dependencies)
    if (row.kind == WaitKind::wait_for_work && is_within[row.release.call] &&
        !rank.threads[rank.thread_of(row.release.call)].is_device)
      launched.emplace_back(row.call + 1);
  return launched;
}

Scalings faster_regions(const Trace& trace, const std::vector<bool>& functions, double speedup) {
  std::vector<bool> wanted;
  wanted.reserve(trace.sites.size());
  for (const Site& site : trace.sites) wanted.push_back(functions[site.function]);
  return scale_threads(trace, [&](const Rank& rank, uint32_t thread) {
    std::vector<simulation::Scaling> visits;
    const std::vector<CallId> launched =
        rank.threads[thread].is_device ? launched_within(rank, wanted) : std::vector<CallId>();
    for (const Call& call : rank.calls_of(rank.threads[thread]))
      if ((wanted[call.site] || std::ranges::binary_search(launched, call.id, std::less())) &&
          call.leave > call.enter && (visits.empty() || call.enter >= visits.back().interval.end))
        visits.push_back({{call.enter, call.leave}, 1 / speedup});
    return visits;
  });
}

[[noreturn]] void refuse_function(const Trace& trace, const std::string& name) {
  if (is_mpi(classify_function(name)))
    throw Error("--faster: the time of {} comes from the machine; change --latency or --bandwidth", name);
  std::vector<std::string> names;
  const auto add = [&](const std::string& function) {
    const std::string brief = short_function(function);
    names.push_back(brief);
    if (const size_t scope = brief.rfind("::"); scope != std::string::npos)
      names.push_back(brief.substr(scope + 2));
  };
  for (const Function& function : trace.functions)
    if (!is_mpi(function.kind) && !is_runtime(function.construct)) add(function.name);
  for (const Frame& frame : trace.frames) add(function_around(trace.locations[frame.location]));
  if (names.empty())
    throw Error("--faster: unknown function '{}'; this trace has no regions or samples", name);
  throw Error("--faster: no region or sample has the function '{}' ('rankscope profile' lists them){}", name,
              suggestion(name, names));
}

void warn_of_few_samples(const Trace& trace, const std::vector<bool>& chosen, const std::string& name,
                         std::vector<std::string>& warnings) {
  constexpr int64_t enough = 100;  // chance then moves the count by a tenth
  int64_t hits = 0;
  for (const Rank& rank : trace.ranks)
    for (const Sample& sample : rank.samples)
      hits += sample.thread < rank.threads.size() && rank.is_working(sample.thread) && chosen[sample.frame]
                  ? 1
                  : 0;
  if (hits < enough)
    warnings.push_back(
        fmt::format("the time of {} rests on only {}, so the prediction is rough; record a longer run, or "
                    "raise --sample-rate",
                    name, show_count(hits, "sample")));
}

}  // namespace

Scalings faster_samples(const Trace& trace, const std::vector<bool>& chosen, double speedup) {
  if (trace.sample_period <= 0) return {};
  return scale_threads(trace, [&](const Rank& rank, uint32_t thread) {
    return scale_stretches(sampled_stretches(trace, rank, thread, chosen), speedup);
  });
}

Scalings faster_function(const Trace& trace, const std::string& name, double speedup,
                         std::vector<std::string>& warnings) {
  std::vector<bool> regions;
  regions.reserve(trace.functions.size());
  for (const Function& function : trace.functions)
    regions.push_back(!is_mpi(function.kind) && !is_runtime(function.construct) &&
                      function_answers_to(function.name, name));
  if (std::ranges::count(regions, true) > 0) return faster_regions(trace, regions, speedup);

  std::vector<bool> frames;
  frames.reserve(trace.frames.size());
  for (const Frame& frame : trace.frames)
    frames.push_back((frame.parent.exists() && frames[frame.parent]) ||
                     function_answers_to(function_around(trace.locations[frame.location]), name));
  if (std::ranges::count(frames, true) == 0) refuse_function(trace, name);
  warn_of_few_samples(trace, frames, name, warnings);
  return faster_samples(trace, frames, speedup);
}

}  // namespace rankscope
