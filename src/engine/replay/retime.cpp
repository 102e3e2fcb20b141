#include "engine/replay/retime.hpp"

#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "engine/replay/time_map.hpp"
#include "trace/model/devices.hpp"
#include "trace/model/timed_rows.hpp"

namespace rankscope::simulation {
namespace {

/// Calls `visit(call, is_entry)` for each entry and exit of a thread, in order.
template <class Visit>
void for_each_edge(const Rank& rank, const Thread& thread, const Visit& visit) {
  std::vector<CallId> stack;
  const auto leave_until = [&](size_t depth) {
    for (; stack.size() > depth; stack.pop_back()) visit(stack.back(), false);
  };
  for (CallId call = thread.first_call; call < thread.end_call; ++call) {
    leave_until(rank.calls[call].depth);
    visit(stack.emplace_back(call), true);
  }
  leave_until(0);
}

class RankRetimer {
 public:
  RankRetimer(Trace& trace, int number, const Changes& changes, const Outcome& outcome)
      : rank_(trace.ranks[number]),
        calls_(rank_.calls.begin(), rank_.calls.end()),
        simulated_(outcome.calls[number]) {
    for (size_t thread = 0; thread < rank_.threads.size() && !changes.on_core.empty(); ++thread)
      on_core_.emplace_back(changes.on_core[row_of_thread(trace, number, thread)]);
    bool has_stopped = false;
    for (const Stop& stop : std::ranges::equal_range(outcome.stops, number, {}, &Stop::rank)) {
      simulated_[stop.call].begin = stop.time;
      has_stopped = has_stopped || rank_.thread_of(stop.call) == 0;
    }
    maps_.emplace_back(changes.scalings.empty() ? std::span<const Scaling>() : changes.scalings[number],
                       std::span(rank_.running.begin(), trace.has_states ? rank_.running.size() : 0));
    for (size_t thread = 1; thread < rank_.threads.size(); ++thread)
      maps_.push_back({changes.scalings.empty() || !rank_.computes_on(thread)
                           ? std::span<const Scaling>()
                           : changes.scalings[row_of_thread(trace, number, thread) % changes.scalings.size()],
                       {}});
    for (size_t thread = 0; thread < rank_.threads.size(); ++thread)
      for_each_edge(rank_, rank_.threads[thread], [&](CallId call, bool is_entry) {
        if (known(call, is_entry) >= 0) maps_[thread].add(edge(call, is_entry), known(call, is_entry));
      });
    for (size_t thread = 0; thread < rank_.threads.size() && trace.has_streams(); ++thread)
      if (rank_.threads[thread].is_device || (thread == 0 && last_to_end(rank_) > 0)) map_last_work(thread);
    if (trace.has_states)
      maps_[0].add(trace.duration, outcome.ends[number]);
    else if (!has_stopped && !find_lifetime_call(trace, rank_, FunctionClass::finalize) &&
             last_to_end(rank_) == 0)
      maps_[0].add(rank_.last_seen, outcome.ends[number]);
  }

  void retime(double speed) {
    const std::vector<Time> computed = computation_in_folds(speed);
    for (size_t thread = 0; thread < rank_.threads.size(); ++thread) retime_calls(thread);
    rank_.calls = {};
    for (const Call& call : calls_) rank_.calls.push_back(call);
    for (size_t row = 0; row < computed.size(); ++row) {
      const Call& call = rank_.calls[rank_.folds[row].call];
      rank_.folds[row].busy = std::max<Time>(0, call.leave - call.enter - computed[row]);
    }
    resample();
    retime_marks();
  }

 private:
  Time known(CallId call, bool is_entry) const {
    return is_entry ? simulated_[call].begin : simulated_[call].end;
  }
  Time& edge(CallId call, bool is_entry) { return is_entry ? calls_[call].enter : calls_[call].leave; }

  /// No simulated call follows a stream's last kernel.
  void map_last_work(size_t thread) {
    CallId last = rank_.threads[thread].end_call;
    do {
      if (last == rank_.threads[thread].first_call) return;
      last = CallId(last - 1);
    } while (simulated_[last].end < 0);
    TimeMap& map = maps_[thread];
    if (const Time end = last_exit(rank_, thread); end > calls_[last].leave)
      map.add(end, simulated_[last].end + std::llround(map.work(end) - map.work(calls_[last].leave)));
  }

  /// A thread that makes no MPI call keeps step with the main one.
  const TimeMap& map_of(size_t thread) const {
    return thread < maps_.size() && maps_[thread].segment() > 0 ? maps_[thread] : maps_[0];
  }

  std::vector<Time> computation_in_folds(double speed) const {
    std::vector<Time> computed;
    for (const Fold& fold : rank_.folds) {
      const Call& call = rank_.calls[fold.call];
      const TimeMap& map = map_of(rank_.thread_of(fold.call));
      const double busy =
          static_cast<double>(fold.busy) / static_cast<double>(std::max<Time>(1, call.leave - call.enter));
      computed.push_back(
          std::llround((map.work(call.leave) - map.work(call.enter)) * std::max(0.0, 1 - busy) / speed));
    }
    return computed;
  }

  /// By the order of edges and not by their times, which may be equal.
  void retime_calls(size_t thread) {
    const TimeMap& map = map_of(thread);
    const bool is_own = &map == &maps_[thread];
    size_t segment = 0;
    Time now = 0;
    for_each_edge(rank_, rank_.threads[thread], [&](CallId call, bool is_entry) {
      Time& time = edge(call, is_entry);
      if (known(call, is_entry) >= 0) ++segment;
      time = now = std::max(now, is_own ? map.within(segment, time) : map.latest(time));
    });
    last_edge_ = std::max(last_edge_, now);
  }

  double share_on_core_at(const Sample& sample) const {
    if (sample.thread >= on_core_.size()) return 1;
    const std::span<const Scaling> row = on_core_[sample.thread];
    const auto next =
        std::ranges::upper_bound(row, sample.time, {}, [](const Scaling& one) { return one.interval.end; });
    return next != row.end() && next->interval.begin <= sample.time ? next->factor : 1;
  }

  /// A sample stands for a fixed time, so code that now takes half as long keeps every other one.
  void resample() {
    constexpr double most_copies = 1000;
    Column<Sample> samples;
    std::map<std::pair<uint32_t, uint32_t>, double> credits;
    for (const Sample& sample : rank_.samples) {
      const TimeMap& map = map_of(sample.thread);
      double& credit = credits.try_emplace({sample.thread, sample.frame}, 0.5).first->second;
      credit += std::min(map.pace(sample.time) / share_on_core_at(sample), most_copies);
      while (credit >= 1) {
        samples.push_back({map.latest(sample.time), sample.frame, sample.thread});
        credit -= 1;
      }
    }
    rank_.samples = std::move(samples);
  }

  void retime_marks() {
    for (Reading& reading : rank_.readings) reading.time = map_of(reading.thread).latest(reading.time);
    for (PhaseVisit& visit : rank_.phases) {
      const TimeMap& map = map_of(visit.thread);
      visit.interval = {map.latest(visit.interval.begin), map.latest(visit.interval.end)};
    }
    std::ranges::stable_sort(rank_.phases, {}, [](const PhaseVisit& visit) { return visit.interval.begin; });
    std::erase_if(rank_.raw_streams, resources::is_derived);
    for (RawStream& raw_stream : rank_.raw_streams)
      for (Time& time : raw_stream.times) time = map_of(raw_stream.thread).latest(time);
    rank_.last_seen = std::max(last_edge_, maps_[0].latest(rank_.last_seen));
    rank_.pauses = between_calls(rank_.pauses);
    rank_.running = between_calls(rank_.running);  // last, since the map reads it
  }

  Column<Interval> between_calls(const Column<Interval>& intervals) const {
    Column<Interval> mapped;
    for (const Interval& interval : intervals) {
      const Time begin = maps_[0].latest(interval.begin);
      mapped.push_back({begin, std::max(begin, maps_[0].earliest(interval.end))});
    }
    return mapped;
  }

  Rank& rank_;
  std::vector<Call> calls_;                        ///< while their times change
  std::vector<Interval> simulated_;                ///< by call
  std::vector<TimeMap> maps_;                      ///< by thread
  std::vector<std::span<const Scaling>> on_core_;  ///< by thread, if any lacked a core
  Time last_edge_ = 0;
};

void forget_time_without_core(const Trace& trace, Rank& rank) {
  for (Thread& thread : rank.threads) thread.descheduled = 0;
  for (Reading& reading : rank.readings)
    if (trace.metrics[reading.metric].name == "descheduled") reading.value = 0;
}

void refuse_early_stops(const Trace& trace, const Outcome& outcome) {
  for (const Stop& stop : outcome.stops)
    if (const Call& call = trace.ranks[stop.rank].calls[stop.call]; !call.is(Call::open))
      throw Error("the replay stops in {} on rank {}, so there is no whole run to save",
                  trace.function_of(call.site).name, stop.rank);
}

}  // namespace

void retime(Trace& trace, const Machine& machine, const Changes& changes, const Outcome& outcome) {
  refuse_early_stops(trace, outcome);
  std::vector<std::string> hosts;
  hosts.reserve(trace.ranks.size());
  for (const Rank& rank : trace.ranks) hosts.push_back(rank.host);
  const std::vector<int> nodes = place_ranks(machine, hosts);
  for_each_in_parallel(trace.ranks.size(), [&](size_t number) {
    RankRetimer(trace, static_cast<int>(number), changes, outcome).retime(machine.speed_of(nodes[number]));
    Rank& rank = trace.ranks[number];
    if (machine.placement != Placement::recorded) rank.host = fmt::format("node-{}", nodes[number]);
    rank.cpus.clear();
    if (!changes.on_core.empty()) forget_time_without_core(trace, rank);
    rank.clock = 0;
  });
  trace.clocks = {};
  trace.duration = 0;
  for (const Rank& rank : trace.ranks) trace.duration = std::max(trace.duration, rank.last_seen);
}

}  // namespace rankscope::simulation
