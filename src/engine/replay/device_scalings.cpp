#include "engine/replay/device_scalings.hpp"

#include <cmath>

#include "engine/time/efficiency.hpp"

namespace rankscope {
namespace {

/// Calls `use(timeline, interval)` for each piece, thread by thread.
template <class Use>
void for_each_chosen_piece(const Timelines& timelines, const std::vector<bool>& chosen, const Use& use) {
  const Trace& trace = timelines.trace;
  const Interval span = measured_span(trace);
  for (const Timeline& timeline : timelines.threads) {
    const Rank& rank = trace.ranks[timeline.rank];
    if (timeline.starts.empty() || (timeline.thread > 0 && !rank.threads[timeline.thread].is_device))
      continue;
    const Interval active = active_span(trace, rank, span);
    for (size_t piece = 0; piece + 1 < timeline.starts.size(); ++piece)
      if (const Interval part = active.within({timeline.starts[piece], timeline.starts[piece + 1]});
          chosen[timeline.known[timeline.activities[piece]]] && part.length() > 0)
        use(timeline, part);
  }
}

}  // namespace

std::vector<Time> time_in_activities(const Timelines& timelines, const std::vector<bool>& chosen) {
  std::vector<Time> times(timelines.trace.ranks.size());
  const Selection recorded(timelines.trace);
  for_each_chosen_piece(timelines, chosen, [&](const Timeline& timeline, Interval piece) {
    times[timeline.rank] += recorded.overlap(timeline.rank, piece);
  });
  return times;
}

Scalings scale_activities(const Timelines& timelines, const std::vector<bool>& chosen,
                          const std::vector<double>& factors) {
  Scalings scalings = scalings_by_thread(timelines.trace);
  const Selection recorded(timelines.trace);
  for_each_chosen_piece(timelines, chosen, [&](const Timeline& timeline, Interval piece) {
    auto& row = scalings[row_of_thread(timelines.trace, timeline.rank, timeline.thread)];
    recorded.for_each_part(timeline.rank, piece, [&](Interval part) {
      if (factors[timeline.rank] == 1 || part.length() == 0) return;
      if (!row.empty() && row.back().interval.end == part.begin)
        row.back().interval.end = part.end;
      else
        row.push_back({part, factors[timeline.rank]});
    });
  });
  return scalings;
}

std::vector<bool> activities_with_role(const Timelines& timelines, DeviceRole role) {
  std::vector<bool> chosen;
  chosen.reserve(timelines.activities.size());
  for (const Activity& activity : timelines.activities)
    chosen.push_back(activity.kind == Activity::Kind::region &&
                     timelines.trace.function_of(activity.site).role == role);
  return chosen;
}

std::vector<double> evening_factors(const std::vector<Time>& times) {
  double total = 0;
  for (const Time time : times) total += seconds(time);
  const auto workers = static_cast<double>(std::ranges::count_if(times, [](Time time) { return time > 0; }));
  std::vector<double> factors;
  factors.reserve(times.size());
  for (const Time time : times) factors.push_back(time > 0 ? total / workers / seconds(time) : 1);
  return factors;
}

Scalings faster_kernels(const Timelines& timelines, std::span<const int> ranks, double speedup) {
  std::vector<double> factors(timelines.trace.ranks.size(), 1);
  for (const int rank : ranks) factors[rank] = 1 / speedup;
  return scale_activities(timelines, activities_with_role(timelines, DeviceRole::kernel), factors);
}

Scalings balance_kernels(const Trace& trace, const Visits& visits, const Scalings& given) {
  // Calls `use(row, visit, kernel)`. A kernel belongs to the visit that launched it.
  const auto for_each_kernel = [&](int number, const auto& use) {
    const Rank& rank = trace.ranks[number];
    for (size_t thread = 0; thread < rank.threads.size(); ++thread)
      for (const Call& call :
           rank.threads[thread].is_device ? rank.calls_of(rank.threads[thread]) : CallSpan()) {
        if (call.depth > 0 || trace.role_of(call) != DeviceRole::kernel) continue;
        Time launched = call.enter;
        for (const Dependency& row :
             std::ranges::equal_range(rank.dependencies, CallId(call.id - 1), std::less(), &Dependency::call))
          if (!rank.threads[rank.thread_of(row.release.call)].is_device)
            launched = trace.time_of(row.release);
        const auto visit = std::ranges::upper_bound(visits[number], launched, {}, &Interval::end);
        if (visit != visits[number].end() && visit->begin <= launched)
          use(row_of_thread(trace, number, thread), visit - visits[number].begin(),
              Interval{call.enter, call.leave});
      }
  };
  std::vector<std::vector<Time>> work(count_visits(visits), std::vector<Time>(trace.ranks.size()));
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
    for_each_kernel(rank, [&](size_t row, size_t visit, Interval kernel) {
      for_each_scaled_part(given, row, kernel, [&](Interval part, double factor) {
        work[visit][rank] += std::llround(factor * static_cast<double>(part.length()));
      });
    });
  std::vector<std::vector<double>> factors(work.size());
  std::ranges::transform(work, factors.begin(), evening_factors);
  Scalings even = scalings_by_thread(trace);
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
    for_each_kernel(rank, [&](size_t row, size_t visit, Interval kernel) {
      even[row].push_back({kernel, factors[visit][rank]});
    });
  return compose(given, even);
}

}  // namespace rankscope
