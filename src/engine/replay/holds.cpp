// The simulator's rule for calls that it has no model for: such a call ends at its own clock or its last
// release, whichever is later, plus what the recording had left after the release.
#include <bit>
#include <cmath>

#include "engine/replay/scalings.hpp"
#include "engine/replay/simulator.hpp"

namespace rankscope::simulation {
namespace {

bool keeps_its_time(FunctionClass kind, bool has_ops) {
  if (kind == FunctionClass::io || kind == FunctionClass::init || kind == FunctionClass::finalize)
    return true;
  return !has_ops && (kind == FunctionClass::local || kind == FunctionClass::management);
}

}  // namespace

[[gnu::noinline]] void Simulator::give_releases(Walker& walker, Time recorded, double latest) {
  for (; walker.release < walker.end_release; ++walker.release) {
    const Time time = script_.releases[walker.release].time;
    if (time > recorded) return;
    const double reached = walker.clock + computation(walker, {walker.recorded, time}) * walker.slowness;
    give_release(walker.release, std::min(reached, latest));
  }
}

void Simulator::give_release(uint32_t release, double time) {
  released_[release] = time;
  const auto [first, last] = held_.equal_range(release);
  for (auto held = first; held != last; ++held)
    if (--walkers_[held->second].pending == 0) runnable_.push_back(held->second);
  held_.erase(first, last);
  for (const auto& [arrival, barrier] :
       std::ranges::equal_range(script_.arrivals, release, {}, &std::pair<uint32_t, uint32_t>::first)) {
    latest_arrivals_[barrier] = std::max(latest_arrivals_[barrier], time);
    if (--arriving_[barrier] == 0)
      give_release(released_.size() - arriving_.size() + barrier, latest_arrivals_[barrier]);
  }
}

[[gnu::noinline]] void Simulator::await_releases(Walker& walker) {
  for (const Hold* hold = walker.hold; hold != walker.end_hold && hold->call < walker.after_call; ++hold) {
    if (released_[hold->release] >= 0 || hold == walker.dropped) continue;
    held_.emplace(hold->release, &walker - walkers_.data());
    ++walker.pending;
  }
}

/// A model may hold a rank in a call that it left at once in the recording. If that closes a cycle through a
/// lock or a target's progress, the real run would just have taken another order.
bool Simulator::drop_chance_hold() {
  for (auto held = held_.begin(); held != held_.end(); ++held) {
    const auto [release, actor] = *held;
    Walker& walker = walkers_[actor];
    const Hold* hold = std::ranges::find(walker.hold, walker.end_hold, release, &Hold::release);
    if (!hold->is_by_chance || walker.pending > 1) continue;
    held_.erase(held);
    walker.dropped = hold;
    walker.pending = 0;
    runnable_.push_back(actor);
    return true;
  }
  return false;
}

Simulator::CallCost Simulator::cost_of(const Walker& walker, std::span<const Hold> holds,
                                       const Links& links) const {
  const auto one_way = [&](int peer, int64_t bytes) {
    const auto to = [&](int rank) {
      return links.between(walker.number, rank).costs(bytes).one_way(static_cast<double>(bytes));
    };
    return peer >= 0 ? to(peer) : std::max(to(0), to(static_cast<int>(trace_.ranks.size()) - 1));
  };
  CallCost cost;
  for (const Hold& hold : holds)
    if (hold.bytes >= 0) cost.own = std::max(cost.own, one_way(hold.from, hold.bytes));
  const Rank& rank = *walker.rank;
  for (uint32_t id = walker.op; id > 0 && rank.ops[id - 1].post == walker.call; --id) {
    const Envelope& envelope = rank.envelope(rank.ops[id - 1]);
    if (envelope.is(Envelope::no_effect) || envelope.peer == format::null_process) continue;
    if (envelope.is_transfer()) {
      const int64_t bytes = std::max(envelope.bytes, envelope.received);
      const Costs& costs = links.between(walker.number, envelope.peer).costs(bytes);
      cost.own += costs.send_overhead + costs.flight(static_cast<double>(bytes)) - costs.latency;
    } else if (envelope.kind == OpKind::flush ||
               (envelope.kind == OpKind::epoch_end &&
                static_cast<EpochKind>(envelope.tag) != EpochKind::exposure)) {
      cost.own += 2 * one_way(envelope.peer, 0);
    } else if (is_collective(envelope.kind) && envelope.communicator.exists() &&
               script_.has_model(rank, rank.ops[id - 1])) {
      const size_t members = trace_.groups[trace_.communicators[envelope.communicator].group].size();
      cost.in_rounds += static_cast<double>(std::bit_width(members - 1)) * one_way(format::no_peer, 0);
    }
  }
  return cost;
}

double Simulator::library_cost(const Walker& walker, const Op& op, const Links& links) const {
  const Envelope& envelope = walker.rank->envelope(op);
  const auto one_way = [&](int peer, double bytes) {
    return links.between(walker.number, peer).costs(static_cast<int64_t>(bytes)).one_way(bytes);
  };
  if (!is_collective(envelope.kind)) return one_way(envelope.peer, static_cast<double>(envelope.bytes));
  const Collectives& group = script_.collectives[envelope.communicator];
  const Collectives::Instance& instance = group.instances[walker.rank->collectives[op.link].instance];
  const Schedule schedule(instance.operation, static_cast<int>(group.ranks.size()), 0, instance.sent,
                          instance.received);
  double cost = 0;
  for (int index = 0; index < schedule.rounds(); ++index) {
    const Round round = schedule.round(0, index);
    cost += round.messages *
            std::max(one_way(group.ranks.front(), round.bytes), one_way(group.ranks.back(), round.bytes));
  }
  return cost;
}

/// NCCL and gloo have algorithms of their own. So a transfer starts when all have come, and takes its
/// recorded time, in the proportion in which the machine's costs have changed.
[[gnu::noinline]] void Simulator::leave_library(Walker& walker, const Call& call) {
  const bool is_held = walker.hold != walker.end_hold && walker.hold->call < walker.after_call;
  Time began = is_held ? 0 : call.enter;
  double begins = is_held ? 0 : walker.entered;
  for (; walker.hold != walker.end_hold && walker.hold->call < walker.after_call; ++walker.hold) {
    began = std::max(began, script_.releases[walker.hold->release].time);
    begins = std::max(begins, released_[walker.hold->release]);
  }
  auto transfer = static_cast<double>(std::max<Time>(0, call.leave - began));
  if (walker.completion > 0) {
    const Op op = walker.rank->ops[script_.completions[walker.number][walker.completion - 1]];
    if (op.done == call.id && Trace::partner(*walker.rank, op).exists()) {
      const double now = library_cost(walker, op, links_);
      const double then = recorded_links_ ? library_cost(walker, op, *recorded_links_) : 0;
      transfer = !recorded_links_ ? now : then > 0 ? transfer * now / then : transfer;
    }
  }
  walker.clock = std::max(walker.clock, begins + transfer);
}

[[gnu::noinline]] void Simulator::leave_unmodelled(Walker& walker, const Call& call) {
  const Hold* const first = walker.hold;
  const bool is_free =
      trace_.construct_of(call) == Construct::lock && trace_.sites[call.site].location == changes_.free_lock;
  Time released = std::max(call.enter, walker.recorded);
  for (; walker.hold != walker.end_hold && walker.hold->call < walker.after_call; ++walker.hold) {
    const Time recorded = script_.releases[walker.hold->release].time;
    const auto skew = static_cast<double>(std::max<Time>(0, recorded - call.leave));
    if (!is_free) walker.clock = std::max(walker.clock, released_[walker.hold->release] - skew);
    released = std::max(released, recorded);
  }
  const std::span<const Hold> holds(first, walker.hold);
  const FunctionClass kind = script_.classes[call.site];
  Time rest = 0;
  if (!trace_.has_states && !is_free && (!changes_.free_files || kind != FunctionClass::io)) {
    const size_t thread = &walker - walkers_.data() - first_walkers_[walker.number];
    for_each_scaled_part(changes_.on_core, row_of_thread(trace_, walker.number, thread),
                         {released, call.leave}, [&](Interval part, double factor) {
                           rest += std::llround(factor * static_cast<double>(part.length()));
                         });
  }
  if (is_device_runtime(script_.roles[call.site]) && !holds.empty()) {
    // Once the GPU has done its part, the rest is the host's own work.
    walker.clock += computation(walker, {released, call.leave}) * walker.slowness;
  } else if (!is_mpi(kind)) {
    if (!holds.empty() || script_.is_step[call.site])
      walker.clock += static_cast<double>(rest) * walker.slowness;
  } else if (keeps_its_time(kind, walker.op > 0 && walker.rank->ops[walker.op - 1].post == walker.call)) {
    walker.clock =
        std::max(walker.clock, (holds.empty() ? walker.entered : walker.clock) + static_cast<double>(rest));
    if (kind != FunctionClass::finalize) outcome_.kept_in_mpi += rest;
  } else if (kind == FunctionClass::one_sided && recorded_links_ && !trace_.has_states) {
    const CallCost now = cost_of(walker, holds, links_);
    const CallCost then = cost_of(walker, holds, *recorded_links_);
    walker.clock += std::max(0.0, static_cast<double>(rest) + now.own - then.own - then.in_rounds);
  } else {
    walker.clock += cost_of(walker, holds, links_).own;
  }
}

}  // namespace rankscope::simulation
