#include "features/report/levelling.hpp"

#include <cmath>
#include <numeric>

#include "base/statistics.hpp"
#include "engine/by_rank.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/samples.hpp"
#include "features/common/describe.hpp"
#include "features/common/items.hpp"
#include "trace/model/core_losses.hpp"

namespace rankscope {
namespace {

/// A stretch of computation, of which `share` is in the code that is levelled.
struct WorkPiece {
  Interval interval;
  double share = 0;
  size_t period = 0;  ///< its iteration, from 1, or 0 outside them all
  uint32_t activity = 0;
};

/// By period, and then by selected rank.
using WorkTable = std::vector<std::vector<double>>;

/// How much of each piece of a timeline is in the code that is levelled. Where one routine makes all calls,
/// only their lengths tell the pieces between them apart, so samples count for those of about the same
/// length.
class CodeShares {
 public:
  CodeShares(const Timelines& timelines, const Timeline& timeline, const Item* item)
      : timeline_(timeline), by_activity_(timeline.known.size()) {
    const Trace& trace = timelines.trace;
    if (item == nullptr || !item->line.exists()) {
      const std::string group = item != nullptr ? group_of(trace, *item) : "";
      for (size_t i = 0; i < by_activity_.size(); ++i)
        by_activity_[i].add(item == nullptr ||
                            group_of(trace, {timeline.rank, timelines.activities[timeline.known[i]]}) ==
                                group);
      return;
    }
    const Location& wanted = trace.locations[item->line];
    for (const Sample& sample : timeline.samples) {
      const auto piece = timeline.piece_at(sample.time);
      if (!piece) continue;
      const Location& location = trace.locations[trace.frames[own_frame(trace, sample.frame)].location];
      const bool is_hit = location.caller == wanted.caller && location.module == wanted.module;
      by_activity_[timeline.activities[*piece]].add(is_hit);
      by_length_[class_of(*piece)].add(is_hit);
    }
  }

  double of(size_t piece) const {
    constexpr double fewest_samples = 5;
    const double overall = by_activity_[timeline_.activities[piece]].share;
    if (overall == 0 || overall == 1) return overall;
    const auto alike = by_length_.find(class_of(piece));
    return alike != by_length_.end() && alike->second.count >= fewest_samples ? alike->second.share : overall;
  }

 private:
  struct Hits {
    double share = 0, count = 0;

    void add(bool is_hit) { share += ((is_hit ? 1 : 0) - share) / ++count; }
  };

  /// Its activity, and its length in steps of the square root of two.
  std::pair<uint32_t, int> class_of(size_t piece) const {
    const auto& starts = timeline_.starts;
    const auto length =
        static_cast<double>(piece + 1 < starts.size() ? starts[piece + 1] - starts[piece] : 0);
    return {timeline_.activities[piece], std::ilogb(1 + length * length)};
  }

  const Timeline& timeline_;
  std::vector<Hits> by_activity_;
  std::map<std::pair<uint32_t, int>, Hits> by_length_;
};

std::vector<WorkPiece> work_pieces(const Run& run, const Timelines& timelines, int rank, Interval span,
                                   const Item* item, std::span<const Interval> iterations) {
  std::vector<WorkPiece> pieces;
  if (run.trace.ranks[rank].threads.empty()) return pieces;
  const Timeline& timeline = timelines.threads[timelines.ids.of(rank, 0)];
  const CodeShares shares(timelines, timeline, item);
  const Interval active = active_span(run.trace, run.trace.ranks[rank], span);
  size_t visit = 0;
  for (size_t i = 0; i < timeline.starts.size(); ++i) {
    const double share = shares.of(i);
    if (share == 0 || !timelines.activities[timeline.known[timeline.activities[i]]].computes()) continue;
    const Interval whole{timeline.starts[i],
                         i + 1 < timeline.starts.size() ? timeline.starts[i + 1] : active.end};
    run.selection.for_each_part(rank, whole.within(active), [&](Interval part) {
      if (part.length() == 0) return;
      const Time middle = std::midpoint(part.begin, part.end);
      while (visit < iterations.size() && iterations[visit].end <= middle) ++visit;
      const bool is_inside = visit < iterations.size() && iterations[visit].begin <= middle;
      pieces.push_back({part, share, is_inside ? visit + 1 : 0, timeline.known[timeline.activities[i]]});
    });
  }
  return pieces;
}

/// The time in the code as samples estimate it, in nanoseconds.
struct Estimate {
  double time = 0, variance = 0;

  void add(const std::vector<WorkPiece>& pieces, Time sample_period, double weight) {
    for (const WorkPiece& piece : pieces) {
      const double own = weight * piece.share * static_cast<double>(piece.interval.length());
      time += own;
      variance += own * weight * (1 - piece.share) * static_cast<double>(sample_period);
    }
  }
};

/// Samples say where a slow rank's excess is, and clocks say better how large. So where the samples allow it,
/// the code gets all the excess of the stretches in which it runs.
void correct_by_clocks(const Run& run, Interval span, const std::vector<bool>& is_slow,
                       std::vector<std::vector<WorkPiece>>& pieces) {
  const auto& timelines = run.engine.get<Timelines>();
  const auto tally = [&](size_t i, ActivityTimes& times) {
    const int rank = run.selection.ranks()[i];
    if (run.trace.ranks[rank].threads.empty()) return;
    size_t hint = 0;
    run.selection.for_each_part(
        rank, active_span(run.trace, run.trace.ranks[rank], span),
        [&](Interval part) { timelines.threads[timelines.ids.of(rank, 0)].tally(part, 1, times, hint); });
  };
  const auto others = static_cast<double>(std::ranges::count(is_slow, false));
  ActivityTimes of_others(timelines.activities.size());
  Estimate usual;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (is_slow[i]) continue;
    tally(i, of_others);
    usual.add(pieces[i], run.trace.sample_period, 1 / others);
  }
  for (size_t i = 0; i < pieces.size() && others > 0; ++i) {
    if (!is_slow[i] || pieces[i].empty()) continue;
    Estimate own;
    own.add(pieces[i], run.trace.sample_period, 1);
    std::map<uint32_t, Time> stretches;
    for (const WorkPiece& piece : pieces[i]) stretches[piece.activity] += piece.interval.length();
    double clocked = usual.time;
    for (const auto& [activity, time] : stretches)
      clocked += static_cast<double>(time) - static_cast<double>(of_others[activity]) / others;
    if (clocked <= usual.time || std::abs(clocked - own.time) > 3 * std::sqrt(own.variance + usual.variance))
      continue;
    for (WorkPiece& piece : pieces[i]) piece.share = std::min(1.0, piece.share * clocked / own.time);
  }
}

template <class Counts>
std::optional<double> mean_work(const std::vector<double>& work, const Counts& counts) {
  double sum = 0;
  double count = 0;
  for (size_t i = 0; i < work.size(); ++i) {
    if (!counts(i)) continue;
    sum += work[i];
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

/// Has each slow rank, in the median iteration, at least half of its mean excess over the others?
bool is_steadily_slow(const WorkTable& work, const std::vector<bool>& is_slow) {
  if (std::ranges::count(is_slow, false) == 0) return false;
  if (work.size() == 1) return true;
  std::vector<double> usual;
  for (const auto& period : work)
    usual.push_back(mean_work(period, [&](size_t i) { return !is_slow[i]; }).value_or(0));
  for (size_t i = 0; i < is_slow.size(); ++i) {
    if (!is_slow[i]) continue;
    std::vector<double> excess;
    double total = work[0][i] - usual[0];
    for (size_t period = 1; period < work.size(); ++period)
      total += excess.emplace_back(work[period][i] - usual[period]);
    if (2 * quantile(excess, 0.5) * static_cast<double>(excess.size()) < total) return false;
  }
  return true;
}

std::vector<double> trimming_factors(const std::vector<double>& work, const std::vector<bool>& is_slow) {
  const double mean = mean_work(work, [](size_t) { return true; }).value_or(0);
  const auto is_trimmed = [&](size_t i) { return is_slow[i] && work[i] > mean; };
  const double target = mean_work(work, [&](size_t i) { return !is_trimmed(i); }).value_or(mean);
  std::vector<double> factors(work.size(), 1);
  for (size_t i = 0; i < work.size(); ++i)
    if (is_trimmed(i)) factors[i] = target / work[i];
  return factors;
}

std::vector<double> balancing_factors(const std::vector<double>& work) {
  const double target = mean_work(work, [&](size_t i) { return work[i] > 0; }).value_or(0);
  std::vector<double> factors(work.size(), 1);
  for (size_t i = 0; i < work.size(); ++i)
    if (work[i] > 0) factors[i] = target / work[i];
  return factors;
}

/// `factors` has a row for each period, or one for them all.
Scalings scale_pieces(const Run& run, const std::vector<std::vector<WorkPiece>>& pieces,
                      const WorkTable& factors) {
  Scalings scalings(run.trace.ranks.size());
  for (size_t i = 0; i < pieces.size(); ++i)
    for (const WorkPiece& piece : pieces[i])
      if (const double factor = factors[factors.size() > 1 ? piece.period : 0][i]; factor != 1)
        scalings[run.selection.ranks()[i]].push_back({piece.interval, 1 + piece.share * (factor - 1)});
  const bool is_unchanged = std::ranges::all_of(scalings, [](const auto& rank) { return rank.empty(); });
  return is_unchanged ? Scalings() : std::move(scalings);
}

/// Do the other ranks spend most of their time in functions that the slow ones hardly run?
bool have_other_roles(const Run& run, const std::vector<int>& slow) {
  std::map<std::string, std::array<Time, 2>> by_function;  // on the other ranks, and on the slow ones
  std::array<Time, 2> totals{};
  for (const size_t is_slow : {0, 1}) {
    std::vector<int> ranks = run.selection.ranks();
    std::erase_if(ranks, [&](int rank) { return std::ranges::binary_search(slow, rank) != (is_slow == 1); });
    Selection side = run.selection;
    side.keep_ranks(std::move(ranks));
    const std::vector<Time> times = sampled_time(run.trace, side);
    for (size_t frame = 0; frame < times.size(); ++frame) {
      if (times[frame] == 0) continue;
      by_function[function_around(run.trace.locations[run.trace.frames[frame].location])][is_slow] +=
          times[frame];
      totals[is_slow] += times[frame];
    }
  }
  Time apart = 0;
  for (const auto& [name, times] : by_function)
    if (20 * seconds(times[1]) * seconds(totals[0]) < seconds(times[0]) * seconds(totals[1]))
      apart += times[0];
  constexpr Time fewest_samples = 9;
  return 2 * apart > totals[0] && apart >= fewest_samples * run.trace.sample_period;
}

}  // namespace

Levelling level_computation(const Run& run, const Item* item, const std::vector<int>& slow) {
  // Ranks with different jobs can share them out anew, but nobody's job can be dropped.
  const bool has_roles = have_other_roles(run, slow);
  if (has_roles) item = nullptr;
  const auto& timelines = run.engine.get<Timelines>();
  const Visits& iterations = run.engine.get<Iterations>().visits;
  const Interval span = measured_span(run.trace);
  auto pieces = map_ranks(run.trace, run.selection, [&](int rank, const Rank&) {
    return work_pieces(run, timelines, rank, span, item,
                       iterations.empty() ? std::span<const Interval>() : iterations[rank]);
  });
  std::vector<bool> is_slow;
  for (const int rank : run.selection.ranks()) is_slow.push_back(std::ranges::binary_search(slow, rank));
  if (item != nullptr && item->line.exists()) correct_by_clocks(run, span, is_slow, pieces);
  const Selection everything(run.trace);
  std::vector<double> totals(pieces.size());
  WorkTable work(count_visits(iterations) + 1, totals);
  for (size_t i = 0; i < pieces.size(); ++i) {
    const int rank = run.selection.ranks()[i];
    for (const auto& [interval, share, period, activity] : pieces[i]) {
      const Time time =
          run.trace.has_states ? useful_time(run.trace, everything, rank, interval) : interval.length();
      const double on_core =
          seconds(time) - time_without_core(resources::CoreLosses(run.trace.ranks[rank]), 0, interval) / 1e9;
      work[period][i] += share * on_core;
      totals[i] += share * on_core;
    }
  }
  // Where ranks make different calls, the code between two is no excess just because the others lack it.
  const bool is_own_stretch = item != nullptr && !item->line.exists() && item->activity.is_own_code() &&
                              mean_work(totals, [&](size_t i) { return !is_slow[i]; }) == 0;
  if (is_steadily_slow(work, is_slow))
    work = {totals};
  else if (work.size() == 1)
    return {};
  WorkTable trimming, balancing;
  for (const std::vector<double>& period : work) {
    trimming.push_back(trimming_factors(period, is_slow));
    balancing.push_back(balancing_factors(period));
  }
  return {has_roles || is_own_stretch ? Scalings() : scale_pieces(run, pieces, trimming),
          scale_pieces(run, pieces, balancing)};
}

}  // namespace rankscope
