#include "engine/time/time_use.hpp"

#include "engine/by_rank.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/io_pieces.hpp"
#include "engine/time/off_cpu.hpp"
#include "engine/waits/positions.hpp"
#include "engine/waits/wait_states.hpp"
#include "trace/model/probe_times.hpp"

namespace rankscope {
namespace {

/// Moves up to `time`.
void move(TimeByUse& use, Spent from, Spent to, Time time) {
  time = std::clamp<Time>(time, 0, use[from]);
  use[from] -= time;
  use[to] += time;
}

Spent use_of(const Function& function) {
  return function.kind == FunctionClass::io ? Spent::io
         : is_mpi(function.kind)            ? Spent::mpi
         : is_device_runtime(function.role) ? Spent::device_runtime
                                            : Spent::thread_runtime;
}

/// By site: what the time in its calls is, unless that is the program's own or idle.
using SiteUses = std::vector<std::optional<Spent>>;

SiteUses uses_of_sites(const Trace& trace) {
  SiteUses uses;
  for (const Site& site : trace.sites) {
    const Function& function = trace.functions[site.function];
    const bool counts =
        function.construct != Construct::idle &&
        (is_mpi(function.kind) || is_runtime(function.construct) || is_device_runtime(function.role));
    uses.push_back(counts ? std::optional(use_of(function)) : std::nullopt);
  }
  return uses;
}

/// All of a rank's time starts as idle, and each call and each stretch of its own code takes its part.
template <class Selected>
[[gnu::flatten, gnu::noinline]] void add_calls(const Rank& rank, std::span<const std::optional<Spent>> uses,
                                               Selected selected, TimeByUse& use) {
  Time idle = use[Spent::idle];
  for (size_t thread = 0; thread < rank.threads.size(); ++thread) {
    if (!rank.is_working(thread)) continue;
    for (const Call& call : rank.calls.scan(rank.threads[thread].first_call, rank.threads[thread].end_call)) {
      const std::optional<Spent> spent = uses[call.site];
      if (!spent || call.is(Call::within_mpi)) continue;
      const Time time = std::min(idle, rank.busy_part(call, selected({call.enter, call.leave})));
      idle -= time;
      use[*spent] += time;
    }
  }
  use[Spent::idle] = idle;
}

template <class Selected>
void add_waits(const Engine& engine, int number, const Selected& selected, TimeByUse& use) {
  const Rank& rank = engine.trace.ranks[number];
  TimeByUse waited;
  engine.get<Waits>().stream(number, [&](std::span<const Wait> waits) __attribute__((flatten)) {
    const bool has_one_thread = rank.threads.size() == 1;
    for (const Wait& wait : waits) {
      const Call call = rank.calls[wait.call];
      const Function& function = engine.trace.function_of(call.site);
      if (function.construct != Construct::idle &&
          (has_one_thread || rank.is_working(rank.thread_of(call.id))))
        waited[use_of(function)] += rank.busy_part(call, selected(wait.interval));
    }
  });
  for (const Spent from : {Spent::io, Spent::mpi, Spent::device_runtime, Spent::thread_runtime})
    move(use, from, Spent::waiting, waited[from]);
}

TimeByUse measure_rank(const Engine& engine, const Selection& selection, const SiteUses& uses, int number,
                       Interval span) {
  const Trace& trace = engine.trace;
  const Rank& rank = trace.ranks[number];
  TimeByUse use;
  if (rank.ending == Ending::missing) return use;
  const Interval active = active_span(trace, rank, span);
  use[Spent::idle] = selection.overlap(number, span) * rank.seats();
  if (!trace.has_constructs())
    move(use, Spent::idle, Spent::computation, useful_time(trace, selection, number, active));
  else
    for (const ThreadTimes& seat : times_by_seat(trace, selection, number, span, active))
      move(use, Spent::idle, Spent::computation, seat.useful);
  const auto selected = [&](Interval part) { return selection.overlap(number, active.within(part)); };
  if (selection.has_all_time(number))
    add_calls(rank, uses, [active](Interval part) { return active.within(part).length(); }, use);
  else
    add_calls(rank, uses, selected, use);
  for (size_t thread = 0; thread < rank.threads.size(); ++thread)
    if (rank.is_working(thread))
      move(use, Spent::idle, Spent::unrecorded,
           resources::time_in_probes(rank, thread, active,
                                     [&](Interval part) { return selection.overlap(number, part); }));
  // Other ranks may leave MPI_Init sooner, or enter MPI_Finalize later, or outlive this one.
  const bool was_lost = (rank.ending != Ending::finished || trace.is_excerpt) && active.end == rank.last_seen;
  const bool began_late = trace.is_excerpt && !find_lifetime_call(trace, rank, FunctionClass::init);
  move(use, Spent::idle, began_late ? Spent::unrecorded : Spent::mpi,
       selection.overlap(number, {span.begin, active.begin}));
  move(use, Spent::idle, was_lost ? Spent::unrecorded : Spent::mpi,
       selection.overlap(number, {active.end, span.end}) * (was_lost ? rank.seats() : 1));
  add_waits(engine, number, selected, use);

  Selection within = selection;
  within.keep_window(selection.window().within(active));
  io::Scope{trace, within}.for_each_piece(number, [&](const io::Piece& piece) {
    if (!piece.call->mpi_call.exists() && piece.call->thread < rank.threads.size() &&
        rank.is_working(piece.call->thread))
      move(use, Spent::computation, Spent::io, piece.time);
  });
  take_out_off_cpu(trace, selection, number, active, use);
  return use;
}

}  // namespace

TimeUse::TimeUse(const Engine& engine, const Selection& selection)
    : hides_time_(engine.trace.hides_time()),
      hides_io_(std::ranges::count(engine.trace.unseen, unseen_io, &Unseen::kind) > 0) {
  const Trace& trace = engine.trace;
  const Interval span = measured_span(trace);
  const bool is_linked = trace.has_streams();
  const auto has_device = [&](int number) {
    return (!is_linked && std::ranges::any_of(trace.ranks[number].threads, &Thread::is_device)) ||
           std::ranges::any_of(trace.unseen, [&](const Unseen& unseen) {
             return unseen.kind == unseen_device && std::ranges::binary_search(unseen.ranks, number);
           });
  };
  uses_device_ = std::ranges::any_of(selection.ranks(), has_device);
  const SiteUses uses = uses_of_sites(trace);
  ranks = share_ranks(trace, selection, [&](int number, const Rank&) {
    return measure_rank(engine, selection, uses, number, span);
  });
  Time longest = 0;
  for (const int number : selection.ranks()) longest = std::max(longest, selection.overlap(number, span));
  for (const BlockedForGood& blocked : find_blocked_for_good(trace, selection))
    move(ranks[std::ranges::lower_bound(selection.ranks(), blocked.rank) - selection.ranks().begin()],
         Spent::mpi, Spent::waiting, blocked.time);
  for (size_t index = 0; index < ranks.size(); ++index) {
    const int number = selection.ranks()[index];
    const Rank& rank = trace.ranks[number];
    TimeByUse& use = ranks[index];
    if (!rank.pauses.empty())
      use[Spent::unrecorded] += (longest - selection.overlap(number, span)) * rank.seats();
    for (const Spent unsure : {Spent::computation, Spent::kernel, Spent::asleep, Spent::descheduled})
      if (hides_time_) move(use, unsure, Spent::unrecorded, use[unsure]);
    for (size_t category = 0; category < use.times.size(); ++category)
      total.times[category] += use.times[category];
    total.has_counters = total.has_counters || use.has_counters;
  }
}

bool TimeUse::knows(Spent use) const {
  if (use == Spent::io) return !hides_io_ || total[use] > 0;
  if (use == Spent::device_runtime) return !uses_device_ || total[use] > 0;
  const bool needs_counters = use == Spent::kernel || use == Spent::asleep || use == Spent::descheduled;
  return needs_counters ? total.has_counters && !hides_time_ : use != Spent::computation || !hides_time_;
}

}  // namespace rankscope
