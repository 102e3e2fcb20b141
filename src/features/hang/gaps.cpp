#include "features/hang/gaps.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace rankscope {
namespace {

/// The rank whose message a thread lacks, or who has to receive its own.
std::optional<int> missing_peer(const Standstill& all, int number, OpId id) {
  const Rank& rank = all.trace.ranks[number];
  const Op& op = rank.ops[id];
  const Envelope& envelope = rank.envelope(op);
  if (op.link.exists() || envelope.peer < 0 || precedes_gap(all.trace, {number, id})) return std::nullopt;
  const bool is_message =
      envelope.kind == OpKind::send || envelope.kind == OpKind::receive || envelope.kind == OpKind::probe;
  return is_message ? std::optional<int>(envelope.peer) : std::nullopt;
}

/// Messages keep their order, so a send was received if a later one was.
void forget_received_sends(Standstill& all) {
  using Channel = std::tuple<int, int, uint32_t, int>;
  const auto channel_of = [&](OpRef send) {
    const Envelope& envelope = all.trace.ranks[send.rank].envelope(all.trace.op(send));
    return Channel(send.rank, envelope.peer, envelope.communicator, envelope.tag);
  };
  std::map<Channel, OpId> last_received;
  std::vector<bool> has_loose_send(all.trace.ranks.size());
  for (std::vector<OpRef>& sends : all.unreceived) {
    std::erase_if(sends, [&](OpRef send) { return precedes_gap(all.trace, send); });
    for (const OpRef send : sends) {
      last_received[channel_of(send)] = OpId(0);
      has_loose_send[send.rank] = true;
    }
  }
  for (int number = 0; number < std::ssize(has_loose_send); ++number) {
    if (!has_loose_send[number]) continue;
    const Rank& rank = all.trace.ranks[number];
    for (const Op& op : rank.ops)
      if (op.link.exists() && rank.envelope(op).kind == OpKind::send)
        if (const auto found = last_received.find(channel_of({number, op.id})); found != last_received.end())
          found->second = op.id;
  }
  for (std::vector<OpRef>& sends : all.unreceived)
    std::erase_if(sends, [&](OpRef send) { return send.op < last_received.at(channel_of(send)); });
}

}  // namespace

bool precedes_gap(const Trace& trace, OpRef op) {
  const auto was_paused_since = [&, posted = trace.posting_call(op).enter](int rank) {
    return rank >= 0 && !trace.ranks[rank].pauses.empty() && trace.ranks[rank].pauses.back().end > posted;
  };
  return was_paused_since(op.rank) || was_paused_since(trace.ranks[op.rank].envelope(trace.op(op)).peer);
}

Standstill find_standstill(const Trace& trace) {
  Standstill all(trace);
  if (!trace.has_gaps) return all;
  forget_received_sends(all);
  for (size_t index = 0; index < all.positions.size(); ++index) {
    const Position& position = all.positions[index];
    for (const OpId id : position.awaited)
      if (const auto peer = position.is_in_mpi() ? missing_peer(all, position.rank, id) : std::nullopt)
        all.graph.add_target(
            all.nodes[index],
            all.graph.add(WaitGraph::Needs::any, {static_cast<WaitGraph::Node>(*peer), all.free}));
  }
  all.graph.solve();
  return all;
}

std::vector<size_t> find_likely_cycle(const Standstill& all) {
  // By rank, the first of its threads that is in MPI.
  std::vector<std::optional<size_t>> waiting(all.trace.ranks.size());
  for (size_t index = all.positions.size(); index-- > 0;)
    if (all.positions[index].is_in_mpi()) waiting[all.positions[index].rank] = index;
  std::vector<bool> is_seen(waiting.size());
  for (int first = 0; first < std::ssize(waiting); ++first) {
    std::vector<size_t> path;
    int rank = first;
    while (waiting[rank] && !is_seen[rank]) {
      is_seen[rank] = true;
      const std::vector<int> awaited = all.waits_for(path.emplace_back(*waiting[rank]));
      if (awaited.empty()) {
        path.clear();
        break;
      }
      rank = awaited.front();
    }
    if (const auto again = std::ranges::find(path, waiting[rank].value_or(SIZE_MAX)); again != path.end())
      return {again, path.end()};
  }
  return {};
}

}  // namespace rankscope
