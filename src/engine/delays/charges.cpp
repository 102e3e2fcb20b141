#include "engine/delays/charges.hpp"

#include <cmath>

#include "engine/time/descheduled.hpp"
#include "engine/time/samples.hpp"
#include "engine/time/unsampled.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {
namespace {

/// The positive scores. Where most of their sum stands clear of the noise, only those that do.
template <class Key>
std::map<Key, double> clear_scores(const std::map<Key, Score>& scores) {
  std::map<Key, double> positive;
  std::map<Key, double> clear;
  double balance = 0;
  for (const auto& [key, score] : scores) {
    if (score.sum <= 0) continue;
    const bool is_clear = score.sum > 1.5 * std::sqrt(score.variance);
    positive[key] = score.sum;
    if (is_clear) clear[key] = score.sum;
    balance += is_clear ? score.sum : -score.sum;
  }
  return balance > 0 ? clear : positive;
}

template <class Key>
double sum_of(const std::map<Key, double>& parts) {
  double sum = 0;
  for (const auto& [key, part] : parts) sum += part;
  return sum;
}

struct FunctionScores {
  std::map<uint32_t, Score> lines;
  std::map<uint32_t, std::map<uint32_t, double>> callers_by_line;
};

void add_lines(int rank, const FunctionScores& function, const Cost& cost, std::vector<Item>& items) {
  const auto lines = clear_scores(function.lines);
  const double total = sum_of(lines);
  for (const auto& [line, score] : lines) {
    const auto& callers = function.callers_by_line.at(line);
    const uint32_t caller =
        std::ranges::max_element(callers, {}, [](const auto& entry) { return entry.second; })->first;
    items.push_back({rank, {}, LocationId(line), LocationId(caller), cost.times(score / total)});
    items.back().cost.peak = function.lines.at(line).peak;
  }
}

/// Gives the share of `computation` that it has made items of.
double add_sampled(const Trace& trace, int rank, const Charges& charges, const Cost& computation,
                   std::vector<Item>& items) {
  using Function = std::pair<std::string, std::string>;
  std::map<Function, Score> totals;
  std::map<Function, FunctionScores> details;
  for (const auto& [id, score] : std::map(charges.by_frame.begin(), charges.by_frame.end())) {
    const Frame& frame = trace.frames[own_frame(trace, FrameId(id))];
    const Location& location = trace.locations[frame.location];
    const Function function(location.caller, location.module);
    // Without lines, an address says no more than its function, so the first that is met stands for all.
    auto& [lines, callers_by_line] = details[function];
    const uint32_t line =
        location.file.empty() && !lines.empty() ? lines.begin()->first : uint32_t{frame.location};
    totals[function].add(score);
    lines[line].add(score);
    callers_by_line[line][frame.parent.exists() ? trace.frames[frame.parent].location : LocationId()] +=
        score.sum;
  }
  // Chance alone puts one function in a thousand this far above the other ranks.
  constexpr double deviations = 3;
  std::map<Function, double> functions;
  for (const auto& [function, score] : totals)
    if (score.sum > deviations * std::sqrt(score.variance)) functions[function] = score.sum;
  const double total = sum_of(functions);
  if (total <= 0 || computation.all <= 0) return 0;
  constexpr double most = 0.7;
  constexpr double stray = 0.15;
  const double explained = total / share_on_core(trace, trace.ranks[rank]) / computation.all;
  const double share = explained > most ? 1 : explained > stray ? explained : 0;
  for (const auto& [function, score] : functions)
    if (share > 0) add_lines(rank, details.at(function), computation.times(share * score / total), items);
  return share;
}

/// The line that holds an activity's excess because all else in it is too short to.
std::optional<LocationId> only_candidate(const Timelines& timelines, int rank, uint32_t activity,
                                         const Cost& cost) {
  const Trace& trace = timelines.trace;
  // Every other rank may have waited for the same excess.
  const double excess = cost.direct / static_cast<double>(std::max<size_t>(trace.ranks.size() - 1, 1));
  constexpr Time fewest_samples = 9;
  if (trace.sample_period == 0 || excess < static_cast<double>(fewest_samples * trace.sample_period))
    return std::nullopt;
  const Timeline& timeline = timelines.threads[timelines.ids.of(rank, 0)];
  std::vector<Time> by_frame(trace.frames.size());
  Time all = 0;
  for (const Sample& sample : timeline.samples) {
    if (activity_at(timeline, sample.time) != activity) continue;
    by_frame[own_frame(trace, sample.frame)] += trace.sample_period;
    all += trace.sample_period;
  }
  if (static_cast<double>(all) < excess ||
      Glimpsed(timelines, Selection(trace), {&rank, 1}, resources::Glimpse::Kind::asleep)
          .has_any_in(activity))
    return std::nullopt;
  const SampledFunction hottest = sampled_functions(trace, by_frame).front();
  return 3 * static_cast<double>(all - hottest.time) < excess ? std::optional(hottest.line) : std::nullopt;
}

}  // namespace

std::vector<Item> itemise(const Timelines& timelines, int rank, const Charges& charges) {
  const std::map in_order(charges.by_activity.begin(), charges.by_activity.end());
  Cost computation;
  for (const auto& [activity, cost] : in_order)
    if (timelines.activities[activity].is_own_code()) computation.add(cost);
  std::vector<Item> items;
  const double sampled = add_sampled(timelines.trace, rank, charges, computation, items);
  std::map<uint32_t, Cost> in_mpi;  // by site; a slow call is one cause in all stages
  std::map<ShownSite, SiteId> first;
  for (const auto& [id, cost] : in_order) {
    const Activity& activity = timelines.activities[id];
    if (activity.kind == Activity::Kind::mpi) {
      const SiteId site = timelines.trace.stageless(activity.site);
      in_mpi[first.try_emplace(as_shown(timelines.trace, site), site).first->second].add(cost);
      continue;
    }
    const Cost left = cost.times(activity.is_own_code() ? 1 - sampled : 1);
    if (left.all <= 0) continue;
    const auto line =
        activity.is_own_code() && sampled == 0 ? only_candidate(timelines, rank, id, left) : std::nullopt;
    items.push_back(line ? Item{rank, {}, *line, {}, left} : Item{rank, activity, {}, {}, left});
  }
  for (const auto& [site, cost] : in_mpi)
    if (cost.all > 0) items.push_back({rank, {Activity::Kind::mpi, SiteId(site)}, {}, {}, cost});
  return items;
}

}  // namespace rankscope
