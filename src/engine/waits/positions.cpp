#include "engine/waits/positions.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstring>

#include "base/text.hpp"
#include "features/common/describe.hpp"
#include "features/hang/open_io.hpp"

namespace rankscope {
namespace {

using State = Position::State;

/// A poller's last poll can lag behind its process's last sign of life by a flush of the recorder.
constexpr Time longest_poll_silence = 750'000'000;

void add_awaited(const Rank& rank, CallId call, Position& position) {
  for (const Op& op : rank.ops_posted_by(call))
    if (!rank.envelope(op).is(Envelope::nonblocking)) position.awaited.push_back(op.id);
  for (const Await& await : rank.awaits_of(call)) position.awaited.push_back(await.op);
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
  if (const auto io = find_open_io(trace, position); io && position.state != State::blocked)
    position = {number, thread, State::computing, position.call, io->second};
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

std::string describe_peer(int32_t peer) {
  if (peer >= 0) return fmt::format("rank {}", peer);
  return peer == format::any_source     ? "any rank"
         : peer == format::null_process ? "MPI_PROC_NULL"
                                        : "another job";
}

std::string describe_end(const Trace& trace, const Rank& rank, const std::string& last_call) {
  if (rank.ending == Ending::finished) return "finished";
  if (rank.ending == Ending::exited) return "exited without MPI_Finalize" + last_call;
  if (rank.signal == SIGKILL) return "was killed by SIGKILL" + last_call;
  const std::string place =
      describe_location(trace.locations[rank.crash_location.exists() ? rank.crash_location : 0]);
  return fmt::format("crashed with signal {} ({}){}{}", rank.signal, strsignal(rank.signal),
                     place.empty() ? "" : " in " + place, last_call);
}

}  // namespace

std::vector<Position> find_positions(const Trace& trace) {
  std::vector<Position> all;
  for (auto& rank : map_in_parallel(
           trace.ranks.size(), [&](size_t number) { return positions_of(trace, static_cast<int>(number)); }))
    std::ranges::move(rank, std::back_inserter(all));
  return all;
}

std::string describe_operation(const Envelope& envelope) {
  std::vector<std::string> parts;
  if (envelope.kind >= OpKind::send && envelope.kind <= OpKind::probe) {
    parts.push_back((envelope.kind == OpKind::send ? "to " : "from ") + describe_peer(envelope.peer));
    parts.push_back(envelope.tag == format::any_tag ? "any tag" : fmt::format("tag {}", envelope.tag));
  } else if (envelope.peer >= 0) {
    parts.push_back(fmt::format("{} {}", is_collective(envelope.kind) ? "root" : "target", envelope.peer));
  }
  if (const int64_t bytes = std::max(envelope.bytes, envelope.received); bytes > 0)
    parts.push_back((envelope.kind == OpKind::receive ? "up to " : "") +
                    show_bytes(static_cast<double>(bytes)));
  if (envelope.communicator.exists() && envelope.communicator != 0)
    parts.push_back(fmt::format("communicator {}", uint32_t{envelope.communicator}));
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
  return text;
}

std::string describe_arguments(const Trace& trace, const Position& position) {
  const Rank& rank = trace.ranks[position.rank];
  // What is still missing says the most.
  std::vector<OpId> ops = position.awaited;
  const auto matched = [&](OpId op) { return Trace::partner(rank, rank.ops[op]).exists(); };
  if (!std::ranges::all_of(ops, matched)) std::erase_if(ops, matched);
  if (ops.empty()) return "";
  std::string first = describe_operation(rank.envelope(rank.ops[ops.front()]));
  if (ops.size() == 1) return first;
  return first.empty() ? show_count(std::ssize(ops), "operation")
                       : fmt::format("{}, and {}", first, show_count(std::ssize(ops) - 1, "more operation"));
}

std::string describe_position(const Trace& trace, const Position& position) {
  const Rank& rank = trace.ranks[position.rank];
  const auto call = position.call.exists() ? std::optional<Call>(rank.calls[position.call]) : std::nullopt;
  const std::string site = call ? describe_site(trace, call->site) : "";
  const std::string io = describe_open_io(trace, position);
  switch (position.state) {
    case State::blocked:
      return "in " + site;
    case State::polling:
      return "polling " + site;
    case State::computing:
      if (!io.empty()) return "outside MPI, in " + io;
      return call ? "outside MPI after " + site : "outside MPI";
    case State::gone:
      if (!io.empty()) return describe_end(trace, rank, ", during " + io);
      return describe_end(trace, rank, !call ? "" : (call->is(Call::open) ? ", during " : ", after ") + site);
    default:
      return rank.ending == Ending::missing ? "not recorded" : "unknown, since the record is cut off";
  }
}

}  // namespace rankscope
