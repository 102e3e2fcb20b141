#include "engine/waits/positions.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/parallel.hpp"
#include "trace/model/io_calls.hpp"
#include "trace/model/window_polls.hpp"

namespace rankscope {
namespace {

using State = Position::State;

/// A poller's last poll can lag behind its process's last sign of life by a flush of the recorder.
constexpr Time longest_poll_silence = 750'000'000;

void add_awaited(const Rank& rank, CallId call, Position& position) {
  for (const Op& op : rank.ops_posted_by(call))
    if (!rank.envelope(op).is(Envelope::nonblocking)) position.awaited.push_back(op.id);
  std::ranges::copy(rank.awaited_by(call), std::back_inserter(position.awaited));
}

void find_polling(const Rank& rank, CallSpan calls, Position& position) {
  position.state = State::polling;
  const CallId run = rank.fold_of(calls.back()).run;
  add_awaited(rank, run, position);
  Time busy = 0;
  for (const Call& row : rank.calls.span(run, calls.back().id + 1)) busy += rank.fold_of(row).busy;
  position.spins = 2 * busy >= rank.last_seen - rank.calls[run].enter;
  for (auto row = calls.rbegin(); row != calls.rend() && row->is(Call::folded); ++row)
    position.since = row->enter;
  // The newest run may be too young to judge by.
  if (position.spins || rank.calls[run].enter == position.since) return;
  busy = 0;
  for (auto row = calls.rbegin(); row != calls.rend() && row->is(Call::folded); ++row)
    busy += rank.fold_of(*row).busy;
  position.spins = 2 * busy >= rank.last_seen - position.since;
}

void follow_constructs(const Trace& trace, const Rank& rank, const Call& last, Position& position) {
  const Construct construct = trace.construct_of(last);
  const bool uses_mpi = position.call.exists();
  const auto in_mpi = [](const Function& function) { return is_mpi(function.kind); };
  if (is_runtime(construct) && last.is(Call::open)) {
    position = {position.rank, position.thread, State::held, last.id, last.enter};
  } else if (construct == Construct::idle && last.leave >= rank.last_seen) {
    position = {position.rank, position.thread, State::idle, {}, last.enter};
  } else if (uses_mpi) {
    return;
  } else {
    position.since = last.is(Call::open) ? last.enter : last.leave;
  }
  position.may_act = position.state != State::idle &&
                     (uses_mpi || position.thread == 0 ||
                      (position.state == State::computing && rank.is_working(position.thread)));
  position.shows_progress = rank.is_working(position.thread) && std::ranges::none_of(trace.functions, in_mpi);
}

Position position_of(const Trace& trace, int number, int thread) {
  const Rank& rank = trace.ranks[number];
  Position position{number, thread, State::computing};
  const auto calls = rank.calls_of(rank.threads[thread]);
  const auto last = std::find_if(calls.rbegin(), calls.rend(), [&](const Call& call) {
    return trace.is_mpi_call(call) && (call.is(Call::open) || !call.is(Call::within_mpi));
  });
  if (last != calls.rend()) {
    position.call = last->id;
    position.since = last->is(Call::open) ? last->enter : last->leave;
    if (last->is(Call::open)) {
      position.state = State::blocked;
      add_awaited(rank, position.call, position);
    } else if (last->is(Call::folded) && rank.last_seen - last->leave < longest_poll_silence) {
      find_polling(rank, {calls.begin(), last.base()}, position);
    }
  }
  if (const auto loops = find_window_polls(trace, rank, rank.threads[thread]);
      !loops.empty() && loops.back().last == position.call &&
      rank.last_seen - position.since < longest_poll_silence)
    position = {number, thread, State::polling, loops.back().first, loops.back().interval.begin};
  if (const auto io = find_open_io(trace, position); io && position.state != State::blocked)
    position = {number, thread, State::computing, position.call, io->since};
  else if (!position.is_in_mpi() && !calls.empty() && trace.construct_of(calls.back()) != Construct::none)
    follow_constructs(trace, rank, calls.back(), position);
  position.duration = rank.last_seen - position.since;
  return position;
}

std::vector<Position> positions_of(const Trace& trace, int number) {
  const Rank& rank = trace.ranks[number];
  std::vector<Position> positions;
  for (int thread = 0; thread < std::ssize(rank.threads); ++thread)
    if (!rank.threads[thread].ended && !rank.threads[thread].is_device)
      positions.push_back(position_of(trace, number, thread));
  if (positions.empty()) positions.push_back({number});
  const bool is_paused = !rank.pauses.empty() && rank.pauses.back().end >= rank.last_seen;
  if (is_paused && rank.ending != Ending::finished) return {{number}};
  if (rank.ending == Ending::killed || rank.ending == Ending::running) return positions;
  // One position stands for the rank: that of a thread in MPI, if there is one.
  const auto in_mpi = std::ranges::find(positions, State::blocked, &Position::state);
  const Position& last = in_mpi != positions.end() ? *in_mpi : positions.front();
  const bool is_known = rank.ending != Ending::cut_off && rank.ending != Ending::missing;
  return {{number, last.thread, is_known ? State::gone : State::unknown, last.call, rank.last_seen,
           std::max<Time>(0, trace.duration - rank.last_seen)}};
}

}  // namespace

std::vector<Position> find_positions(const Trace& trace) {
  std::vector<Position> all;
  for (auto& rank : map_in_parallel(
           trace.ranks.size(), [&](size_t number) { return positions_of(trace, static_cast<int>(number)); }))
    std::ranges::move(rank, std::back_inserter(all));
  return all;
}

std::vector<BlockedForGood> find_blocked_for_good(const Trace& trace, const Selection& selection) {
  std::vector<BlockedForGood> blocked;
  if (trace.complete) return blocked;
  for (const Position& position : find_positions(trace)) {
    if (!position.is_in_mpi() || !selection.has_rank(position.rank)) continue;
    const Rank& rank = trace.ranks[position.rank];
    const Call& call = rank.calls[position.call];
    if (trace.function_of(call.site).kind != FunctionClass::finalize &&
        (position.spins || position.state == State::blocked))
      blocked.push_back(
          {position.rank, call.site, selection.overlap(position.rank, {position.since, rank.last_seen})});
  }
  return blocked;
}

std::optional<OpenIo> find_open_io(const Trace& trace, const Position& position) {
  using resources::IoCall;
  const resources::IoCalls calls(trace.ranks[position.rank]);
  for (size_t row = calls.size(); row-- > 0;) {
    const IoCall& call = calls[row];
    if (std::cmp_equal(call.thread, position.thread) && call.is(IoCall::unfinished) &&
        !call.mpi_call.exists())
      return OpenIo{call.site, call.file, calls.interval(row).begin};
  }
  return {};
}

}  // namespace rankscope
