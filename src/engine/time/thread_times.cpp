#include "engine/time/thread_times.hpp"

#include "engine/time/useful_time.hpp"

namespace rankscope {
namespace {

/// A rank's selected time outside some holes, at a cost that does not grow with their number.
class TimeOutside {
 public:
  /// They must be sorted and disjoint.
  TimeOutside(const Selection& selection, int number, std::vector<Interval> holes)
      : selection_(selection), number_(number), holes_(std::move(holes)) {
    for (const Interval hole : holes_) before_.push_back(before_.back() + selection.overlap(number, hole));
  }

  Time within(Interval interval) const {
    if (interval.length() == 0) return 0;
    return selection_.overlap(number_, interval) - in_holes_until(interval.end) +
           in_holes_until(interval.begin);
  }

 private:
  Time in_holes_until(Time time) const {
    const size_t hole = std::ranges::upper_bound(holes_, time, {}, &Interval::end) - holes_.begin();
    return before_[hole] +
           (hole < holes_.size() ? selection_.overlap(number_, {holes_[hole].begin, time}) : 0);
  }

  const Selection& selection_;
  int number_;
  std::vector<Interval> holes_;
  std::vector<Time> before_{0};  ///< the selected time in the holes before each
};

bool has_release(const Rank& rank, const Call& call) {
  return std::ranges::binary_search(rank.dependencies, call.id, std::less(), &Dependency::call);
}

}  // namespace

Time released_at(const Trace& trace, const Rank& rank, const Call& call) {
  Time latest = call.enter;
  for (const Dependency* row =
           std::ranges::lower_bound(rank.dependencies, call.id, std::less(), &Dependency::call);
       row != rank.dependencies.end() && row->call == call.id; ++row)
    latest = std::max(latest, std::min(trace.time_of(row->release), call.leave));
  return latest;
}

Time useful_time_of(const Trace& trace, const Selection& selection, int number, size_t thread, Interval span,
                    size_t& hint) {
  return UsefulTime(trace, selection, number, thread).within(span, hint);
}

std::vector<Interval> times_in_mpi(const Trace& trace, const Rank& rank) {
  std::vector<Interval> all;
  for (size_t thread = 0; thread < rank.threads.size(); ++thread)
    for (const Call& call : rank.is_working(thread) ? rank.calls_of(rank.threads[thread]) : CallSpan())
      if (trace.is_mpi_call(call) && !call.is(Call::within_mpi))
        all.push_back({call.enter, call.enter + rank.busy_part(call, call.leave - call.enter)});
  std::ranges::sort(all, {}, &Interval::begin);
  std::vector<Interval> merged;
  for (const Interval interval : all)
    if (!merged.empty() && interval.begin <= merged.back().end)
      merged.back().end = std::max(merged.back().end, interval.end);
    else
      merged.push_back(interval);
  return merged;
}

std::vector<ThreadTimes> times_by_seat(const Trace& trace, const Selection& selection, int number,
                                       Interval span, Interval active) {
  const Rank& rank = trace.ranks[number];
  const TimeOutside outside(selection, number, times_in_mpi(trace, rank));
  const auto outside_mpi = [&](Interval interval) { return outside.within(interval.within(active)); };
  const Time available = outside_mpi(active);
  std::vector<ThreadTimes> seats(rank.seats(), {.idle = available});
  for (size_t thread = 0; thread < rank.threads.size(); ++thread) {
    if (!rank.is_working(thread)) continue;
    ThreadTimes own;
    size_t hint = 0;
    own.useful = useful_time_of(trace, selection, number, thread, active, hint);
    for (const Call& call : rank.calls_of(rank.threads[thread])) {
      const Construct construct = trace.construct_of(call);
      if (call.is(Call::within_mpi)) continue;
      if (is_device_runtime(trace.role_of(call))) own.overhead += outside_mpi({call.enter, call.leave});
      if (!is_runtime(construct)) continue;
      const Time released = released_at(trace, rank, call);
      const Time before = outside_mpi({call.enter, released});
      const Time after = outside_mpi({released, call.leave});
      // What follows a release is the time to wake up. Without one, the thread has slept for its own reasons.
      constexpr Time nap = 1'000'000;
      const bool sleeps =
          !has_release(rank, call) &&
          (construct == Construct::idle ||
           (construct == Construct::join && call.leave - call.enter > nap && !call.is(Call::summed)));
      (construct == Construct::idle   ? own.idle
       : construct == Construct::lock ? own.overhead
                                      : own.waiting) += before;
      (sleeps ? own.idle : own.overhead) += after;
    }
    if (trace.has_states && thread == 0)
      own.overhead = std::max<Time>(0, available - own.useful - own.waiting - own.idle);
    ThreadTimes& seat = seats[rank.threads[thread].seat];
    // A seat is idle whenever none of its threads does anything else.
    seat.add({own.useful, 0, own.idle - available, own.waiting, own.overhead});
  }
  for (ThreadTimes& seat : seats) {
    const Time whole = selection.overlap(number, span);
    seat.idle =
        std::clamp<Time>(seat.idle, 0, std::max<Time>(0, whole - seat.useful - seat.waiting - seat.overhead));
    seat.mpi = std::max<Time>(0, whole - seat.all());
  }
  return seats;
}

}  // namespace rankscope
