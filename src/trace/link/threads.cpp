#include "trace/link/threads.hpp"

#include <set>

namespace rankscope {
namespace {

/// Nobody leaves a barrier before all have entered it, and nobody enters it again before somebody has left.
void link_barriers(int number, Rank& rank, Column<ThreadLinks::Arrival>& arrivals) {
  std::ranges::sort(arrivals, {}, [&](const ThreadLinks::Arrival& arrival) {
    return std::tuple(arrival.object, rank.calls[arrival.call].enter, uint32_t{arrival.call});
  });
  for (const auto *first = arrivals.begin(), *end = first; first != arrivals.end(); first = end) {
    Time first_exit = rank.calls[first->call].leave;
    // With a coarse clock, the last thread may enter just as another leaves and enters again.
    const auto belongs = [&](const ThreadLinks::Arrival& next) {
      const Time enter = rank.calls[next.call].enter;
      if (next.object != first->object || enter != first_exit)
        return next.object == first->object && enter < first_exit;
      return std::none_of(first, end, [&](const auto& member) {
        return rank.thread_of(member.call) == rank.thread_of(next.call);
      });
    };
    for (++end; end != arrivals.end() && belongs(*end); ++end)
      first_exit = std::min(first_exit, rank.calls[end->call].leave);
    for (const auto* member = first; member + 1 != end; ++member)
      rank.dependencies.push_back({member->call, WaitKind::wait_at_thread_barrier, {number, end[-1].call}});
  }
}

WaitKind kind_of_wait_in(Construct construct) {
  switch (construct) {
    case Construct::barrier:
      return WaitKind::wait_at_thread_barrier;
    case Construct::lock:
      return WaitKind::lock_contention;
    case Construct::idle:
      return WaitKind::wait_for_work;
    default:
      return WaitKind::wait_for_thread;
  }
}

}  // namespace

void link_threads(const Trace& trace, int number, Rank& rank, ThreadLinks links) {
  link_barriers(number, rank, links.arrivals);
  const auto releases = [&](const Call& call) {
    const Construct construct = trace.construct_of(call);
    return construct == Construct::fork || construct == Construct::release || construct == Construct::idle;
  };
  for (const auto& [call, thread, time] : links.handovers) {
    const CallSpan calls = rank.calls_of(rank.threads[thread]);
    const auto first = std::ranges::lower_bound(calls, time, {}, &Call::enter);
    constexpr ptrdiff_t near = 16;
    const auto last = first + std::min<ptrdiff_t>(near, calls.end() - first);
    if (const auto found = std::find_if(first, last, releases); found != last)
      rank.dependencies.push_back(
          {call, kind_of_wait_in(trace.construct_of(rank.calls[call])), {number, found->id}});
  }
  std::ranges::stable_sort(rank.dependencies, std::less(), &Dependency::call);
}

void assign_seats(const Trace& trace, Rank& rank, const std::vector<bool>& works) {
  std::vector<std::pair<Interval, size_t>> lives;
  for (size_t index = 1; index < rank.threads.size(); ++index) {
    const CallSpan calls = rank.calls_of(rank.threads[index]);
    if (!works[index] || calls.empty()) continue;
    const auto is_idle = [&](const Call& call) { return trace.construct_of(call) == Construct::idle; };
    lives.push_back({{is_idle(calls.front()) ? calls.front().leave : INT64_MIN,
                      is_idle(calls.back()) ? calls.back().enter : INT64_MAX},
                     index});
  }
  std::ranges::stable_sort(lives, {}, [](const auto& life) { return life.first.begin; });
  std::set<std::pair<Time, uint32_t>> seats;  // with the time from which each is free
  for (const auto& [life, index] : lives) {
    auto seat = static_cast<uint32_t>(seats.size() + 1);
    if (!seats.empty() && seats.begin()->first <= life.begin)
      seat = seats.extract(seats.begin()).value().second;
    rank.threads[index].seat = seat;
    seats.emplace(life.end, seat);
  }
}

}  // namespace rankscope
