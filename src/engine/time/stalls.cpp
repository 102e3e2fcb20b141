#include "engine/time/stalls.hpp"

#include "engine/time/counter.hpp"
#include "trace/model/io_calls.hpp"
#include "trace/model/paging.hpp"
#include "trace/model/probe_times.hpp"

namespace rankscope {
namespace {

using Kind = Activity::Kind;

/// The kernel's own times leave out the way into it and back, so a gap between two faults on one line that
/// is about as short as a fault counts too.
std::vector<Stall> stalls_of_faults(const Trace& trace, const resources::Faults& faults, uint32_t thread) {
  constexpr Time longest_return = 10'000;
  std::vector<Stall> stalls;
  LocationId recorder;  // one of its lines stands for all
  for (size_t index = 0; index < faults.size(); ++index) {
    if (faults[index].thread != thread) continue;
    const Interval interval = faults.interval(index);
    LocationId line = faults[index].line;
    if (line.exists() && resources::is_recorders(trace.locations[line])) {
      if (!recorder.exists()) recorder = line;
      line = recorder;
    }
    Stall* last = stalls.empty() ? nullptr : &stalls.back();
    if (last != nullptr && last->activity.line == line &&
        interval.begin - last->interval.end <= std::min(2 * interval.length(), longest_return)) {
      last->interval.end = std::max(last->interval.end, interval.end);
      last->busy = last->interval.length();
    } else {
      stalls.push_back({interval, interval.length(), {.kind = Kind::paging, .line = line}});
    }
  }
  return stalls;
}

/// Minor faults cost system time, and major ones time asleep. Either may have other reasons, so each is
/// limited to what that many faults could have taken.
std::vector<Stall> stalls_of_counters(const Trace& trace, const Rank& rank) {
  constexpr double slowest_minor_s = 10e-6;
  constexpr double slowest_major_s = 10e-3;
  namespace usage = resources::usage;
  const Counter minor(trace, rank, usage::minor_faults);
  const Counter major(trace, rank, usage::major_faults);
  const Counter system(trace, rank, usage::system_time);
  const Counter user(trace, rank, usage::user_time);
  std::vector<Time> moments;
  for (const Counter* total : {&minor, &major, &system, &user})
    std::ranges::transform(total->readings(), std::back_inserter(moments), &Reading::time);
  std::ranges::sort(moments);
  std::vector<Stall> stalls;
  for (size_t index = 1; index < moments.size(); ++index) {
    const Interval interval{moments[index - 1], moments[index]};
    const double asleep = seconds(interval.length()) - system.growth(interval) - user.growth(interval);
    const double faults = minor.growth(interval) + major.growth(interval);
    const double busy = std::min(system.growth(interval), faults * slowest_minor_s) +
                        std::min(std::max(0.0, asleep), major.growth(interval) * slowest_major_s);
    // Below a tenth, the estimate is mostly its own error.
    if (busy > 0 && busy > seconds(interval.length()) / 10)
      stalls.push_back({interval, static_cast<Time>(busy * 1e9), {.kind = Kind::paging}});
  }
  return stalls;
}

}  // namespace

std::vector<Stall> io_stalls(const Rank& rank, uint32_t thread) {
  const resources::IoCalls calls(rank);
  std::vector<Stall> stalls;
  const size_t first = gallop(calls.size(), 0, [&](size_t row) { return calls[row].thread >= thread; });
  const size_t end = gallop(calls.size(), first, [&](size_t row) { return calls[row].thread > thread; });
  stalls.reserve(end - first);
  for (size_t index = first; index < end; ++index) {
    const resources::IoCall& call = calls[index];
    if (call.mpi_call.exists()) continue;
    // A call's own time leaves out the way into it and back, most of which is the recorder's. That goes when
    // the call goes, so gaps between calls that are as short count too.
    constexpr Time longest_way = 1'000;
    const Time with_ways = call.busy + std::min(longest_way * call.count, call.busy / 2);
    Interval interval = calls.interval(index);
    if (index + 1 < end && calls.interval(index + 1).begin <= interval.begin + with_ways)
      interval.end = std::max(interval.end, calls.interval(index + 1).begin);
    const Time busy = interval.length() <= with_ways ? std::max(call.busy, interval.length()) : call.busy;
    stalls.push_back({interval, busy, {Kind::io, call.site}});
  }
  return stalls;
}

std::vector<Stall> probe_stalls(const Rank& rank, uint32_t thread) {
  std::vector<Stall> stalls;
  for_each_share(resources::ProbeTimes(rank), thread, {0, INT64_MAX}, [&](Interval part, double share) {
    stalls.push_back({part, static_cast<Time>(share * static_cast<double>(part.length())), {Kind::probes}});
  });
  return stalls;
}

std::vector<Stall> paging_stalls(const Trace& trace, const Rank& rank, uint32_t thread) {
  if (const resources::Faults faults(rank); !faults.empty()) return stalls_of_faults(trace, faults, thread);
  return thread == 0 ? stalls_of_counters(trace, rank) : std::vector<Stall>();
}

}  // namespace rankscope
