// The simulator's collectives. Each member goes through its rounds beside its thread, which waits for it as
// for any request; so a non-blocking collective overlaps with computation.
#include "engine/replay/simulator.hpp"

namespace rankscope::simulation {

size_t Simulator::MailHash::operator()(const MailKey& key) const {
  constexpr uint64_t odd = 0x9e3779b97f4a7c15;
  return (((key[0] * odd + key[1]) * odd + key[3]) * odd >> 20) + key[2];
}

[[gnu::noinline]] void Simulator::post_collective(Walker& walker, OpId id) {
  const Op& op = walker.rank->ops[id];
  const CommId communicator = walker.rank->envelope(op).communicator;
  walker.clock += machine_.call_overhead;
  if (!op.link.exists()) return set_ready({walker.number, id}, walker.clock);
  const Collectives& collectives = script_.collectives[communicator];
  const uint32_t instance = walker.rank->collectives[op.link].instance;
  const auto member = collectives.members.find(walker.number);
  if (member == collectives.members.end() || !collectives.instances[instance].is_whole) {
    outcome_.unmatched += walker.rank->is_complete(op) ? 1 : 0;
    return set_ready({walker.number, id}, walker.clock);
  }
  if (collectives.instances[instance].is_loose) return set_ready({walker.number, id}, walker.clock);
  if (idle_members_.empty()) {
    idle_members_.push_back(static_cast<uint32_t>(members_.size()));
    members_.emplace_back();
  }
  const uint32_t index = idle_members_.back();
  idle_members_.pop_back();
  members_[index] = {{walker.number, id}, &collectives, communicator, instance, member->second, 0, false,
                     walker.clock};
  runnable_.push_back(static_cast<uint32_t>(walkers_.size()) + index);
}

bool Simulator::exchange(uint32_t actor, const Round& round, uint32_t send_key, uint32_t receive_key) {
  Member& own = members_[actor - walkers_.size()];
  if (round.to >= 0 && !own.has_sent) {
    const int peer = own.collectives->ranks[round.to];
    if (links_.is_shared(own.op.rank, peer) && !is_next(actor, own.clock)) return false;
    const Costs& costs = links_.between(own.op.rank, peer).costs(static_cast<int64_t>(round.bytes));
    const double count = round.messages;
    const double start = links_.carry(own.op.rank, peer, own.clock + costs.send_overhead,
                                      count * round.bytes * costs.per_byte);
    own.clock += count * costs.send_time(round.bytes);
    Mail& mail = mail_[{own.communicator, own.instance, static_cast<uint32_t>(round.to), send_key}];
    if (mail.ready == awaited) runnable_.push_back(mail.waiter);
    mail = {start - costs.send_overhead + count * costs.one_way(round.bytes),
            count * costs.receive_time(round.bytes), count * round.bytes};
  }
  own.has_sent = true;
  if (round.from >= 0) {
    const auto mail =
        mail_.try_emplace({own.communicator, own.instance, static_cast<uint32_t>(own.member), receive_key})
            .first;
    if (mail->second.ready < 0 &&
        (skipped_.empty() || !is_skipped(own.collectives->sequence.at(round.from, own.instance)))) {
      mail->second = {.ready = awaited, .waiter = actor};
      return false;
    }
    own.clock = std::max(own.clock + mail->second.receive_time, mail->second.ready);
    if (round.reduces) own.clock += mail->second.bytes * machine_.reduction_per_byte;
    mail_.erase(mail);
  }
  own.has_sent = false;
  return true;
}

void Simulator::take_part(uint32_t actor) {
  Member& own = members_[actor - walkers_.size()];
  const Collectives::Instance& instance = own.collectives->instances[own.instance];
  if (instance.operation == Operation::neighbourhood) {
    const std::vector<int>& destinations = own.collectives->destinations[own.member];
    const std::vector<int>& sources = own.collectives->sources[own.member];
    const auto sends = static_cast<int>(destinations.size());
    for (; own.round < sends + std::ssize(sources); ++own.round) {
      const Round round = own.round < sends ? Round{.to = destinations[own.round],
                                                    .bytes = static_cast<double>(instance.sent) / sends}
                                            : Round{.from = sources[own.round - sends]};
      if (!exchange(actor, round, own.member, round.from)) return;
    }
  } else {
    const Schedule schedule(instance.operation, static_cast<int>(own.collectives->ranks.size()),
                            instance.root, instance.sent, instance.received);
    for (; own.round < schedule.rounds(); ++own.round)
      if (!exchange(actor, schedule.round(own.member, own.round), own.round, own.round)) return;
  }
  set_ready(own.op, own.clock);
  idle_members_.push_back(static_cast<uint32_t>(actor - walkers_.size()));
}

}  // namespace rankscope::simulation
