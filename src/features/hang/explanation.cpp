// What one blocked thread is missing.
#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "features/common/describe.hpp"
#include "features/hang/diagnosis.hpp"
#include "features/hang/gaps.hpp"
#include "features/hang/position_words.hpp"
#include "features/hang/thread_cycles.hpp"

namespace rankscope {
namespace {

std::string tag_text(const Envelope& envelope) {
  return envelope.tag == format::any_tag ? "a message" : fmt::format("tag {}", envelope.tag);
}

std::string few(const std::set<std::string>& items) {
  std::vector<std::string> shown(items.begin(),
                                 std::next(items.begin(), std::min<ptrdiff_t>(std::ssize(items), 3)));
  if (items.size() > shown.size()) shown.push_back(fmt::format("{} more", items.size() - shown.size()));
  return show_list(shown);
}

/// Sends that nobody received and that differ from the wanted one in tag, communicator or destination.
std::string near_sends(const Standstill& all, int receiver, const Envelope& wanted) {
  std::set<std::string> near;
  const bool wildcard = wanted.peer == format::any_source;
  for (const OpRef ref : all.unreceived[receiver]) {
    const Envelope& sent = all.trace.ranks[ref.rank].envelope(all.trace.op(ref));
    if (!wildcard && ref.rank != wanted.peer) continue;
    const std::string place = describe_location(all.trace.location_of(all.trace.posting_call(ref).site));
    near.insert(
        tag_text(sent) + (sent.communicator != wanted.communicator ? " on another communicator" : "") +
        (wildcard ? fmt::format(" from rank {}", ref.rank) : "") + (place.empty() ? "" : " in " + place));
  }
  if (!near.empty()) return wildcard ? ", but what came is " + few(near) : ", which sent " + few(near);
  if (wildcard) return "";
  const Rank& sender = all.trace.ranks[wanted.peer];
  for (const std::vector<OpRef>& sends : all.unreceived)
    for (const OpRef ref : sends) {
      if (ref.rank != wanted.peer) continue;
      if (const Envelope& sent = sender.envelope(sender.ops[ref.op]); accepts(wanted, wanted.peer, sent))
        near.insert(fmt::format("rank {}", sent.peer));
    }
  if (!near.empty()) return fmt::format(", which sent it to {}", few(near));
  return all.trace.has_gaps ? "" : ", which has not sent it";
}

/// Receives that the destination has open.
std::string near_receives(const Trace& trace, int sender, const Envelope& sent) {
  std::set<std::string> near;
  std::set<std::string> from_others;
  const Rank& receiver = trace.ranks[sent.peer];
  for (const Op& op : receiver.ops) {
    const Envelope& wanted = receiver.envelope(op);
    if (wanted.kind != OpKind::receive || op.link.exists() || receiver.is_complete(op) ||
        wanted.is(Envelope::no_effect) || wanted.peer == format::null_process ||
        precedes_gap(trace, {sent.peer, op.id}))
      continue;
    const std::string where = wanted.communicator != sent.communicator ? " on another communicator" : "";
    if (wanted.peer >= 0 && wanted.peer != sender)
      from_others.insert(fmt::format("{} from rank {}{}", tag_text(wanted), wanted.peer, where));
    else
      near.insert(tag_text(wanted) + where);
  }
  if (near.empty()) near = from_others;
  if (!near.empty()) return ", which expects " + few(near);
  return trace.has_gaps ? "" : ", which has posted no receive for it";
}

/// A rank that is itself stuck says the most.
std::string describe_epoch_wait(const Standstill& all, const std::vector<EpochWait>& waits) {
  const EpochWait wait =
      std::ranges::max(waits, {}, [&](const EpochWait& one) { return all.graph.is_stuck(one.rank); });
  switch (wait.kind) {
    case WaitKind::late_post:
      return fmt::format("rank {}, which has not called MPI_Win_post for it", wait.rank);
    case WaitKind::early_wait:
      return fmt::format("rank {}, which has not called MPI_Win_complete", wait.rank);
    case WaitKind::lock_contention:
      return fmt::format("the lock on rank {}'s window, which rank {} took in {} and still holds",
                         wait.target, wait.rank,
                         describe_site(all.trace, all.trace.ranks[wait.rank].calls[wait.locked].site));
    default:
      return fmt::format("rank {}, whose MPI may serve one-sided calls only while that rank is in MPI too",
                         wait.rank);
  }
}

}  // namespace

std::string explain_wait(const Standstill& all, size_t index) {
  const Position& position = all.positions[index];
  const Rank& rank = all.trace.ranks[position.rank];
  if (position.state == Position::State::held) {
    const size_t last = follow_threads(all, index).back();
    return describe_held(all, index) +
           (all.positions[last].is_in_mpi() ? "; " + explain_wait(all, last) : "");
  }
  if (!position.call.exists())
    return fmt::format("rank {} is {}", position.rank, describe_position(all.trace, position));
  const std::string lead = fmt::format(
      "{}rank {} waits in {}",
      position.thread > 0 && all.trace.has_constructs() ? fmt::format("thread {} of ", position.thread) : "",
      position.rank, describe_site(all.trace, rank.calls[position.call].site));
  if (const auto found = all.epoch_waits.find(index); found != all.epoch_waits.end())
    return fmt::format("{} for {}", lead, describe_epoch_wait(all, found->second));
  for (const OpId id : position.awaited) {
    const OpKind kind = rank.envelope(rank.ops[id]).kind;
    const OpRef send = kind == OpKind::send ? OpRef{position.rank, id} : Trace::partner(rank, rank.ops[id]);
    if (send.exists() && is_unmarked(all.trace, send))
      return fmt::format("{} for a partitioned message of which rank {} has marked no part with MPI_Pready",
                         lead, send.rank);
  }
  const std::vector<int> others = all.waits_for(index);
  // A missing message says more than a send that MPI may have buffered, and a stuck peer more than a busy
  // one.
  const auto telling = [&](OpId id) {
    const Envelope& envelope = rank.envelope(rank.ops[id]);
    const bool is_missing = !rank.ops[id].link.exists() && envelope.kind <= OpKind::probe &&
                            envelope.kind != OpKind::none &&
                            (envelope.peer >= 0 || envelope.peer == format::any_source);
    return std::tuple(is_missing, envelope.peer >= 0 && all.graph.is_stuck(envelope.peer),
                      envelope.kind != OpKind::send);
  };
  const auto best = std::ranges::max_element(position.awaited, {}, telling);
  if (best == position.awaited.end() || !std::get<0>(telling(*best)))
    return others.empty() ? lead : fmt::format("{} for {}", lead, show_ranks(others));
  const Envelope& envelope = rank.envelope(rank.ops[*best]);
  if (envelope.kind == OpKind::send)
    return fmt::format("{} to send {} ({}) to rank {}{}", lead, tag_text(envelope),
                       show_bytes(static_cast<double>(envelope.bytes)), envelope.peer,
                       near_receives(all.trace, position.rank, envelope));
  return fmt::format("{} for {} from {}{}", lead, tag_text(envelope),
                     envelope.peer >= 0 ? fmt::format("rank {}", envelope.peer) : "any rank",
                     near_sends(all, position.rank, envelope));
}

}  // namespace rankscope
