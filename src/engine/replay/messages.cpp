// The simulator's point-to-point messages and probes.
#include "engine/replay/simulator.hpp"

namespace rankscope::simulation {

void Simulator::post(Walker& walker, OpId id) {
  const Op& op = walker.rank->ops[id];
  const Envelope& envelope = walker.rank->envelope(op);
  const bool has_effect = !envelope.is(Envelope::no_effect);
  if (has_effect && is_collective(envelope.kind)) return post_collective(walker, id);
  if (envelope.is(Envelope::partitioned)) {  // it is left to the holds
    outcome_.messages += envelope.kind == OpKind::send && envelope.is_message() ? 1 : 0;
  } else if (has_effect && envelope.peer >= 0) {
    if (envelope.kind == OpKind::send) return post_send(walker, id);
    if (envelope.kind == OpKind::receive && op.link.exists()) return post_receive(walker, id);
    if (envelope.kind == OpKind::probe && op.link.exists()) return post_probe(walker, id);
    if (envelope.kind == OpKind::receive && walker.rank->is_complete(op)) ++outcome_.unmatched;
  }
  set_ready({walker.number, id}, walker.clock);
}

bool Simulator::needs_receiver(int source, const Envelope& sent) const {
  return !sent.is(Envelope::buffered) &&
         (sent.is(Envelope::synchronous) || sent.bytes > links_.between(source, sent.peer).eager_limit);
}

void Simulator::post_send(Walker& walker, OpId id) {
  const OpRef send{walker.number, id};
  const Op& op = walker.rank->ops[id];
  const Envelope& sent = walker.rank->envelope(op);
  const Costs& costs = links_.between(walker.number, sent.peer).costs(sent.bytes);
  OpState& own = state(send);
  const bool is_probed = own.posted == awaited;
  own.posted = walker.clock + costs.send_overhead;
  walker.clock += costs.send_time(static_cast<double>(sent.bytes));
  ++outcome_.messages;
  if (is_probed) {
    const auto [first, last] = probes_.equal_range(&own);
    for (auto probe = first; probe != last; ++probe) set_ready(probe->second, probe_time(send));
    probes_.erase(first, last);
  }
  if (!op.link.exists()) {
    ++outcome_.unmatched;
    set_ready(send, walker.clock);
  } else if (!needs_receiver(walker.number, sent)) {
    transfer(send, own.posted);
    set_ready(send, walker.clock);
  } else if (const double posted = state({sent.peer, op.link}).posted; posted >= 0) {
    transfer(send, std::max(own.posted, posted));
  }
}

void Simulator::post_receive(Walker& walker, OpId id) {
  const Op& op = walker.rank->ops[id];
  const OpRef send{walker.rank->envelope(op).peer, op.link};
  state({walker.number, id}).posted = walker.clock += machine_.call_overhead;
  if (state({walker.number, id}).ready >= 0) return;
  const double posted = state(send).posted;
  if (posted >= 0) transfer(send, std::max(posted, walker.clock));
}

void Simulator::transfer(OpRef send, double time) {
  const Op& op = trace_.op(send);
  const Envelope& sent = trace_.ranks[send.rank].envelope(op);
  const Costs& costs = links_.between(send.rank, sent.peer).costs(sent.bytes);
  const auto bytes = static_cast<double>(sent.bytes);
  // Within a node a late receiver fetches the data itself, and does not hold up what its sender does since.
  if (time == state(send).posted || links_.is_shared(send.rank, sent.peer))
    time = links_.carry(send.rank, sent.peer, time, bytes * costs.per_byte);
  const double ready = time + costs.flight(bytes) + costs.receive_overhead;
  set_ready({sent.peer, op.link}, ready);
  if (needs_receiver(send.rank, sent)) set_ready(send, ready);
}

double Simulator::probe_time(OpRef send) {
  const int destination = trace_.ranks[send.rank].envelope(trace_.op(send)).peer;
  return state(send).posted + links_.between(send.rank, destination).costs(0).latency;
}

void Simulator::post_probe(const Walker& walker, OpId id) {
  const Op& op = walker.rank->ops[id];
  const OpRef send{walker.rank->envelope(op).peer, op.link};
  OpState& other = state(send);
  if (other.posted >= 0) return set_ready({walker.number, id}, probe_time(send));
  other.posted = awaited;
  probes_.emplace(&other, OpRef{walker.number, id});
}

void Simulator::set_ready(OpRef op, double time) {
  if (std::exchange(state(op).ready, time) != awaited) return;
  uint32_t actor = first_walkers_[op.rank];
  if (first_walkers_[op.rank + 1] - actor > 1) actor += trace_.ranks[op.rank].thread_of(trace_.op(op).done);
  if (--walkers_[actor].pending == 0) runnable_.push_back(actor);
}

}  // namespace rankscope::simulation
