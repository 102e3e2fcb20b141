#include "engine/replay/observations.hpp"

#include <random>

#include "engine/replay/collectives.hpp"
#include "engine/replay/machine.hpp"
#include "trace/model/core_losses.hpp"
#include "trace/model/matched_probes.hpp"

namespace rankscope::simulation {
namespace {

double duration_of(const Call& call) { return static_cast<double>(call.leave - call.enter); }

/// One operation from each stretch, at random, since a fixed stride would keep in step with a loop.
std::vector<OpRef> sample_ops(const Trace& trace) {
  constexpr size_t enough = 50'000;
  size_t total = 0;
  for (const Rank& rank : trace.ranks) total += rank.ops.size();
  const size_t stride = total / enough + 1;
  std::mt19937_64 random(total);
  std::vector<OpRef> sample;
  size_t first = 0;
  int rank = 0;
  for (size_t start = 0; start < total; start += stride) {
    const size_t index = start + random() % std::min(stride, total - start);
    while (index >= first + trace.ranks[rank].ops.size()) first += trace.ranks[rank++].ops.size();
    sample.push_back({rank, OpId(index - first)});
  }
  return sample;
}

class Observer {
 public:
  explicit Observer(const Trace& trace) : trace_(trace) {
    std::vector<std::string> hosts;
    hosts.reserve(trace.ranks.size());
    for (const Rank& rank : trace.ranks) hosts.push_back(rank.host);
    nodes_ = place_ranks(Machine(), hosts);
  }

  Observations observe() {
    std::vector<OpRef> sample = sample_ops(trace_);
    std::erase_if(sample, [&](OpRef op) { return !is_timed(op); });
    find_eager_limits(sample);
    for (const OpRef op : sample) {
      if (is_collective(envelope(op).kind)) add_collective(op);
      if (!envelope(op).is_message() || envelope(op).peer == op.rank) continue;
      envelope(op).kind == OpKind::send ? add_send(op) : add_receive(op);
      add_completion(op);
    }
    return std::move(seen_);
  }

 private:
  const Envelope& envelope(OpRef op) const { return trace_.ranks[op.rank].envelope(trace_.op(op)); }
  Call post(OpRef op) const {
    const CallId taking = taking_call(trace_, trace_.ranks[op.rank], trace_.op(op));
    return taking.exists() ? trace_.ranks[op.rank].calls[taking] : trace_.posting_call(op);
  }
  Call done(OpRef op) const { return trace_.ranks[op.rank].calls[trace_.op(op).done]; }
  OpRef partner(OpRef op) const { return Trace::partner(trace_.ranks[op.rank], trace_.op(op)); }
  size_t network_of(OpRef op) const { return nodes_[op.rank] == nodes_[partner(op).rank] ? 0 : 1; }
  NetworkTimings& timings(OpRef op) { return seen_.networks[network_of(op)]; }
  bool is_alone(OpRef op) const {
    return trace_.ranks[op.rank].ops_posted_by(trace_.op(op).post).size() == 1;
  }

  bool is_library_collective(OpRef op) const {
    return is_collective(envelope(op).kind) && trace_.communicators[envelope(op).communicator].outside_mpi;
  }

  /// A partitioned message takes as long as its sender needs to fill it.
  bool is_timed(OpRef op) const {
    return partner(op).exists() && !envelope(op).is(Envelope::partitioned) &&
           trace_.ranks[op.rank].is_complete(trace_.op(op)) &&
           (trace_.is_mpi_call(post(op)) || is_library_collective(op)) && trace_.is_mpi_call(done(op));
  }

  /// A call in which the thread lost its core says nothing of the machine.
  bool kept_core(OpRef op, const Call& call) const {
    const Rank& rank = trace_.ranks[op.rank];
    return time_without_core(resources::CoreLosses(rank), rank.thread_of(call.id),
                             {call.enter, call.leave}) == 0;
  }

  /// For either end of a message.
  bool needs_both_ends(OpRef op) {
    const Envelope& sent = envelope(envelope(op).kind == OpKind::send ? op : partner(op));
    return sent.is(Envelope::synchronous) ||
           (sent.bytes > timings(op).eager_limit && !sent.is(Envelope::buffered));
  }

  Time start_of(OpRef op) {
    if (needs_both_ends(op)) return std::max(post(op).enter, post(partner(op)).enter);
    return post(envelope(op).kind == OpKind::send ? op : partner(op)).enter;
  }

  /// A send that ended before its receive was posted was eager. The limit is just under the smallest larger
  /// one that spent most of its time waiting for the receive.
  void find_eager_limits(const std::vector<OpRef>& sample) {
    constexpr uint16_t special = Envelope::synchronous | Envelope::buffered | Envelope::released;
    std::array<int64_t, 2> largest_eager{};
    std::vector<OpRef> blocked;
    for (const OpRef op : sample) {
      const Envelope& sent = envelope(op);
      if (sent.kind != OpKind::send || sent.is(special) || sent.peer == op.rank) continue;
      const Time posted = post(partner(op)).enter;
      int64_t& largest = largest_eager[network_of(op)];
      if (done(op).leave < posted)
        largest = std::max(largest, sent.bytes);
      else if (posted - done(op).enter > done(op).leave - posted && !waits_for_a_sender(op))
        blocked.push_back(op);
    }
    for (const OpRef op : blocked)
      if (const int64_t bytes = envelope(op).bytes; bytes > largest_eager[network_of(op)])
        timings(op).eager_limit = std::min(timings(op).eager_limit, bytes - 1);
  }

  bool waits_for_a_sender(OpRef send) const {
    return std::ranges::any_of(completed_with(send), [&](OpRef other) {
      return envelope(other).kind != OpKind::send && partner(other).exists() &&
             post(partner(other)).enter > done(send).enter;
    });
  }

  /// The operations that the same call completes, itself included. Those posted far away are missed.
  std::vector<OpRef> completed_with(OpRef op) const {
    constexpr size_t reach = 64;
    const Ops& ops = trace_.ranks[op.rank].ops;
    std::vector<OpRef> together;
    for (size_t id = op.op - std::min<size_t>(op.op, reach); id < std::min(ops.size(), op.op + reach); ++id)
      if (ops[id].done == ops[op.op].done) together.push_back({op.rank, OpId(id)});
    return together;
  }

  void add_send(OpRef op) {
    if (is_alone(op) && (post(op).id != done(op).id || !needs_both_ends(op)) && kept_core(op, post(op)))
      timings(op).sends.push_back({envelope(op).bytes, duration_of(post(op))});
  }

  void add_receive(OpRef op) {
    if (is_alone(op) && post(op).id != done(op).id && post(op).leave < post(partner(op)).enter &&
        kept_core(op, post(op)))
      seen_.postings.push_back(duration_of(post(op)));
  }

  /// A call's end tells only of the last to start of the messages that it completes.
  void add_completion(OpRef op) {
    const bool receives = envelope(op).kind == OpKind::receive;
    const bool is_rendezvous = needs_both_ends(op);
    if ((!receives && !is_rendezvous) || !kept_core(op, done(op))) return;
    const Call& call = done(op);
    const Time start = start_of(op);
    const int64_t bytes = envelope(op).bytes;
    int costly = 0;
    double under_way = 0;
    for (const OpRef other : completed_with(op)) {
      if (envelope(other).peer == format::null_process) continue;
      if (!envelope(other).is_message() || !partner(other).exists()) return;
      const bool is_receive = envelope(other).kind == OpKind::receive;
      if ((is_receive || needs_both_ends(other)) && start_of(other) > start) return;
      costly += is_receive || post(other).id == call.id ? 1 : 0;
      if (is_receive == receives && start - start_of(other) <= call.leave - start)
        under_way += static_cast<double>(envelope(other).bytes);
    }
    const Time sent = !is_rendezvous          ? post(partner(op)).leave
                      : is_timed(partner(op)) ? done(partner(op)).leave
                                              : INT64_MAX;
    // A call that was entered just after the start has still seen nearly all of the transfer.
    if (call.leave >= start && call.enter - start <= (call.leave - start) / 4) {
      if (!is_rendezvous && !kept_core(partner(op), post(partner(op)))) return;
      // Large messages that are under way together take turns.
      const double share = is_rendezvous && under_way > 0 ? static_cast<double>(bytes) / under_way : 1;
      timings(op).transfers.push_back({bytes, share * static_cast<double>(call.leave - start)});
    } else if (receives && sent <= call.enter) {
      timings(op).receives.push_back({bytes, duration_of(call) / costly});
    }
  }

  void add_collective(OpRef op) {
    const Envelope& own = envelope(op);
    if ((own.kind != OpKind::barrier && own.kind != OpKind::all_to_all) ||
        (post(op).id != done(op).id && !is_library_collective(op)))
      return;
    const std::vector<int>& group = trace_.groups[trace_.communicators[own.communicator].group];
    const Schedule schedule(operation_of(trace_.function_of(post(op).site).name),
                            static_cast<int>(group.size()), 0, own.bytes, own.received);
    double messages = 0;
    double bytes = 0;
    for (int index = 0; index < schedule.rounds(); ++index) {
      const Round round = schedule.round(0, index);
      messages += round.messages;
      bytes += round.messages * round.bytes;
    }
    const Time time = done(op).leave - std::max(post(op).enter, post(partner(op)).enter);
    if (messages == 0 || time < 0 || !kept_core(op, post(op))) return;
    const bool spans_nodes = network_of(op) == 1 || (group.front() >= 0 && group.back() >= 0 &&
                                                     nodes_[group.front()] != nodes_[group.back()]);
    NetworkTimings& network = seen_.networks[spans_nodes ? 1 : 0];
    network.rounds.push_back({static_cast<int64_t>(bytes / messages), static_cast<double>(time) / messages});
    if (post(op).enter >= post(partner(op)).enter && !is_library_collective(op))
      network.unhindered_rounds.push_back(network.rounds.back());
  }

  const Trace& trace_;
  std::vector<int> nodes_;
  Observations seen_;
};

}  // namespace

Observations observe_costs(const Trace& trace) { return Observer(trace).observe(); }

}  // namespace rankscope::simulation
