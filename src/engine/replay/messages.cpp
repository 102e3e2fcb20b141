// The simulator's point-to-point messages and probes.
#include "engine/replay/simulator.hpp"
#include "trace/model/matched_probes.hpp"

namespace rankscope::simulation {

[[gnu::flatten]] void Simulator::post(Walker& walker, const Op& op, const Envelope& envelope) {
  const OpId id = op.id;
  const bool has_effect = !envelope.is(Envelope::no_effect);
  const bool is_outside_mpi = script_.is_outside_mpi(envelope);
  if (has_effect && is_collective(envelope.kind) && !is_outside_mpi) return post_collective(walker, id);
  if (envelope.is(Envelope::partitioned) || is_outside_mpi) {  // it is left to the holds
    outcome_.messages += envelope.kind == OpKind::send && envelope.is_message() ? 1 : 0;
  } else if (has_effect && envelope.peer >= 0) {
    if (envelope.kind == OpKind::send) return post_send(walker, op, envelope);
    if (envelope.kind == OpKind::receive && op.link.exists()) {
      if (script_.takings.empty() || !taking_call_of({walker.number, id}).exists())
        post_receive(walker, op, envelope);
      return;
    }
    if (envelope.kind == OpKind::probe && op.link.exists()) return post_probe(walker, id);
    if (envelope.kind == OpKind::receive && walker.rank->is_complete(op)) ++outcome_.unmatched;
  }
  set_ready({walker.number, id}, walker.clock);
}

bool Simulator::needs_receiver(int source, const Envelope& sent) const {
  return !sent.is(Envelope::buffered) &&
         (sent.is(Envelope::synchronous) || sent.bytes > links_.between(source, sent.peer).eager_limit);
}

void Simulator::post_send(Walker& walker, const Op& op, const Envelope& sent) {
  const OpRef send{walker.number, op.id};
  const Costs& costs = links_.between(walker.number, sent.peer).costs(sent.bytes);
  OpState& own = states_[walker.first_state + op.id];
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
    transfer(walker.number, op, sent, own.posted, true);
    set_ready(send, walker.clock);
  } else if (const double posted = state({sent.peer, op.link}).posted; posted >= 0) {
    transfer(walker.number, op, sent, std::max(own.posted, posted), own.posted >= posted);
  }
}

void Simulator::post_receive(Walker& walker, const Op& op, const Envelope& envelope) {
  OpState& own = states_[walker.first_state + op.id];
  own.posted = walker.clock += machine_.call_overhead;
  if (own.ready >= 0) return;
  const OpRef send{envelope.peer, op.link};
  const double posted = state(send).posted;
  if (posted < 0) return;
  const Op sending = trace_.op(send);
  transfer(send.rank, sending, trace_.ranks[send.rank].envelope(sending), std::max(posted, walker.clock),
           posted >= walker.clock);
}

[[gnu::noinline]] CallId Simulator::taking_call_of(OpRef op) const {
  return taking_call(trace_, trace_.ranks[op.rank], trace_.op(op));
}

[[gnu::noinline]] bool Simulator::post_taken(uint32_t actor) {
  Walker& walker = walkers_[actor];
  const auto from = [&](uint32_t call) {
    return std::ranges::lower_bound(script_.takings[walker.number], call, std::less(),
                                    &std::pair<CallId, OpId>::first);
  };
  const std::span taken(from(walker.call), from(walker.after_call));
  const auto crosses_nodes = [&](const auto& one) {
    return links_.is_shared(walker.number, walker.rank->envelope(walker.rank->ops[one.second]).peer);
  };
  if (std::ranges::any_of(taken, crosses_nodes) && !is_next(actor, walker.clock)) return false;
  for (const auto& [call, op] : taken)
    post_receive(walker, walker.rank->ops[op], walker.rank->envelope(walker.rank->ops[op]));
  return true;
}

void Simulator::transfer(int source, const Op& op, const Envelope& sent, double time, bool is_at_once) {
  const Costs& costs = links_.between(source, sent.peer).costs(sent.bytes);
  const auto bytes = static_cast<double>(sent.bytes);
  // Within a node a late receiver fetches the data itself, and does not hold up what its sender does since.
  if (is_at_once || links_.is_shared(source, sent.peer))
    time = links_.carry(source, sent.peer, time, bytes * costs.per_byte);
  const double ready = time + costs.flight(bytes) + costs.receive_overhead;
  set_ready({sent.peer, op.link}, ready);
  if (needs_receiver(source, sent)) set_ready({source, op.id}, ready);
}

double Simulator::probe_time(OpRef send) {
  const int destination = trace_.ranks[send.rank].envelope(trace_.op(send)).peer;
  return state(send).posted + links_.between(send.rank, destination).costs(0).latency;
}

[[gnu::noinline]] void Simulator::post_probe(const Walker& walker, OpId id) {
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
