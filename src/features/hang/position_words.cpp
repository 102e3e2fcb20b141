#include "features/hang/position_words.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/text.hpp"
#include "features/common/describe.hpp"

namespace rankscope {
namespace {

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
  if (rank.stack_overflowed)
    return fmt::format("ran out of stack{}{}", place.empty() ? "" : " in " + place, last_call);
  return fmt::format("crashed with signal {} ({}){}{}", rank.signal, strsignal(rank.signal),
                     place.empty() ? "" : " in " + place, last_call);
}

}  // namespace

std::string describe_open_io(const Trace& trace, const Position& position) {
  const auto io = find_open_io(trace, position);
  return io ? fmt::format("{} on {}", describe_site(trace, io->site), trace.files[io->file]) : "";
}

std::string describe_operation(const Trace& trace, const Envelope& envelope) {
  std::vector<std::string> parts;
  if (envelope.kind >= OpKind::send && envelope.kind <= OpKind::probe) {
    parts.push_back((envelope.kind == OpKind::send ? "to " : "from ") + describe_peer(envelope.peer));
    parts.push_back(envelope.tag == format::any_tag ? "any tag" : fmt::format("tag {}", envelope.tag));
  } else if (envelope.peer >= 0) {
    const bool exposes =
        envelope.kind == OpKind::epoch_begin && envelope.tag == static_cast<int>(EpochKind::exposure);
    parts.push_back(fmt::format("{} {}",
                                is_collective(envelope.kind) ? "root"
                                : exposes                    ? "origin"
                                                             : "target",
                                envelope.peer));
  }
  if (const int64_t bytes = std::max(envelope.bytes, envelope.received); bytes > 0)
    parts.push_back((envelope.kind == OpKind::receive ? "up to " : "") +
                    show_bytes(static_cast<double>(bytes)));
  if (envelope.communicator.exists() && !trace.communicators[envelope.communicator].name.empty())
    parts.push_back(fmt::format("communicator '{}'", trace.communicators[envelope.communicator].name));
  else if (envelope.communicator.exists() && envelope.communicator != 0)
    parts.push_back(fmt::format("communicator {}", uint32_t{envelope.communicator}));
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
  return text;
}

std::string describe_arguments(const Trace& trace, const Position& position) {
  const Rank& rank = trace.ranks[position.rank];
  if (position.state == Position::State::held) {
    const std::vector<int> needs(rank.threads[position.thread].needs.begin(),
                                 rank.threads[position.thread].needs.end());
    return needs.empty() ? ""
                         : fmt::format("for thread{} {}", needs.size() > 1 ? "s" : "", show_ranges(needs));
  }
  // What is still missing says the most.
  std::vector<OpId> ops = position.awaited;
  const auto matched = [&](OpId op) { return Trace::partner(rank, rank.ops[op]).exists(); };
  if (!std::ranges::all_of(ops, matched)) std::erase_if(ops, matched);
  if (ops.empty()) return "";
  std::string first = describe_operation(trace, rank.envelope(rank.ops[ops.front()]));
  if (ops.size() == 1) return first;
  return first.empty() ? show_count(std::ssize(ops), "operation")
                       : fmt::format("{}, and {}", first, show_count(std::ssize(ops) - 1, "more operation"));
}

std::string describe_position(const Trace& trace, const Position& position) {
  const Rank& rank = trace.ranks[position.rank];
  const auto call = position.call.exists() ? std::optional<Call>(rank.calls[position.call]) : std::nullopt;
  const std::string site = call ? describe_site(trace, call->site) : "";
  const std::string io = describe_open_io(trace, position);
  using State = Position::State;
  switch (position.state) {
    case State::idle:
      return "idle";
    case State::held:
    case State::blocked:
      return "in " + site;
    case State::polling:
      return "polling " + site;
    case State::computing:
      if (!io.empty()) return "outside MPI, in " + io;
      return call                                            ? "outside MPI after " + site
             : position.shows_progress && position.since > 0 ? "in its own code"
                                                             : "outside MPI";
    case State::gone:
      if (!io.empty()) return describe_end(trace, rank, ", during " + io);
      return describe_end(trace, rank, !call ? "" : (call->is(Call::open) ? ", during " : ", after ") + site);
    default:
      return rank.ending == Ending::missing ? "not recorded" : "unknown, since the record is cut off";
  }
}

}  // namespace rankscope
