#include "interchange/otf2/excerpt.hpp"

#include <set>

#include "interchange/common/skipped_collectives.hpp"

namespace rankscope::otf2 {
namespace {

bool is_selected(const Trace& trace, const Selection& selection, OpRef op) {
  return selection.has_rank(op.rank) && selection.touches(op.rank, trace.posting_call(op));
}

bool has_its_partner(const Trace& trace, const Selection& selection, const Rank& rank, const Op& op) {
  if (is_collective(rank.envelope(op).kind)) return true;
  const OpRef partner = Trace::partner(rank, op);
  if (!partner.exists()) return true;
  // A probe's partner is a send, which in turn stays only with its receive.
  const OpRef back = Trace::partner(trace.ranks[partner.rank], trace.op(partner));
  return is_selected(trace, selection, partner) && (!back.exists() || is_selected(trace, selection, back));
}

/// Where the trace has gaps, a reader would pair the ends of messages that have no partner with others.
void drop_lone_ends(const Rank& rank, std::vector<bool>& keeps) {
  std::set<std::tuple<uint32_t, int32_t, int32_t>> paired_later;
  for (size_t id = rank.ops.size(); id-- > 0;) {
    const Op op = rank.ops[id];
    const Envelope& envelope = rank.envelope(op);
    if (!envelope.is_message()) continue;
    const std::tuple channel(uint32_t{envelope.communicator}, envelope.peer, envelope.tag);
    const bool sends = envelope.kind == OpKind::send;
    if (sends && op.link.exists()) paired_later.insert(channel);
    if (!op.link.exists() && (sends ? paired_later.contains(channel) : rank.is_complete(op)))
      keeps[id] = false;
  }
}

/// A collective stays if it does on every selected rank that reached it.
void sever_if_split(const Selection& selection, const CollectiveSequence& sequence, size_t instance,
                    Excerpt& excerpt) {
  std::vector<OpRef> kept;
  bool split = was_skipped(sequence, instance);
  for (size_t member = 0; member < sequence.members.size(); ++member) {
    const OpRef op = sequence.at(member, instance);
    if (!op.exists() || !selection.has_rank(op.rank)) continue;
    if (excerpt.keeps[op.rank][op.op])
      kept.push_back(op);
    else
      split = true;
  }
  if (!split) return;
  for (const OpRef op : kept) excerpt.keeps[op.rank][op.op] = false;
  excerpt.severed += kept.size();
}

}  // namespace

Excerpt choose_operations(const Trace& trace, const Selection& selection) {
  Excerpt excerpt;
  excerpt.keeps.resize(trace.ranks.size());
  for (const int number : selection.ranks()) {
    const Rank& rank = trace.ranks[number];
    excerpt.keeps[number].resize(rank.ops.size());
    for (OpId id(0); id < rank.ops.size(); ++id) {
      if (!selection.touches(number, rank.calls[rank.ops[id].post])) continue;
      const bool keeps = has_its_partner(trace, selection, rank, rank.ops[id]);
      excerpt.keeps[number][id] = keeps;
      excerpt.severed += keeps ? 0 : 1;
    }
    if (trace.has_gaps) drop_lone_ends(rank, excerpt.keeps[number]);
  }
  for (const CollectiveSequence& sequence : collective_sequences(trace))
    for (size_t instance = 0; instance < sequence.length; ++instance)
      sever_if_split(selection, sequence, instance, excerpt);
  return excerpt;
}

}  // namespace rankscope::otf2
