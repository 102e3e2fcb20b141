#include "features/patterns/costs.hpp"

#include <mutex>

#include "base/parallel.hpp"
#include "engine/waits/wait_states.hpp"

namespace rankscope::patterns {
namespace {

/// Adds one rank's share to the costs. All ranks do so at once, a batch at a time.
struct RankCosts {
  const EventGraph& graph;
  const Matches& matches;
  const Selection& selection;
  const int number;
  Costs& costs;
  std::mutex& mutex;
  const Rank& rank = graph.trace.ranks[number];
  const bool is_selected = selection.has_rank(number);
  std::vector<InstanceId> owner_of_call = std::vector<InstanceId>(rank.calls.size());
  std::vector<std::pair<InstanceId, Cost>> batch{};
  int64_t messages = 0, explained = 0;

  void measure(const Waits& waits) {
    for (OpId id(0); id < rank.ops.size(); ++id) add_operation(id);
    for (const Await& await : rank.awaits) add_polls(await);
    waits.stream(number, [&](std::span<const Wait> some) {
      for (const Wait& wait : some)
        if (const InstanceId owner = owner_of_call[wait.call]; owner.exists())
          share_of(owner).waiting += time_lost(rank, number, wait, selection);
    });
    flush();
  }

  /// A probe belongs with the message that it saw.
  InstanceId owner_of(OpId id) const {
    const Op& op = rank.ops[id];
    ItemId item = graph.item_of_op[number][id];
    if (!item.exists() && op.link.exists() && rank.envelope(op).kind == OpKind::probe)
      item = graph.item_of_op[rank.envelope(op).peer][op.link];
    return item.exists() ? matches.owners[item] : InstanceId();
  }

  void add_operation(OpId id) {
    const Op& op = rank.ops[id];
    const Envelope& envelope = rank.envelope(op);
    const bool is_send = envelope.kind == OpKind::send && envelope.is_message();
    const bool counts = (is_send || envelope.kind == OpKind::remote_access) && is_selected &&
                        selection.contains(number, rank.calls[op.post].enter);
    if (counts && is_send) ++messages;
    const InstanceId owner = owner_of(id);
    if (!owner.exists()) return;
    add_call(op.post, owner);
    if (op.done.exists() && op.done != op.post && owner_of_call[op.done] != owner) add_call(op.done, owner);
    if (!counts) return;
    ++share_of(owner).messages;
    share_of(owner).bytes += is_send ? envelope.bytes : envelope.bytes + envelope.received;
    if (is_send && !matches.instances[owner].broken) ++explained;
  }

  /// An open call, or a run of polls, counts for the instance of the first operation that it still awaits.
  void add_polls(const Await& await) {
    CallId call = await.call;
    const CallId last = await.until.exists() ? await.until : await.call;
    rank.for_each_op(await, [&](OpId op) {
      const InstanceId owner = owner_of(op);
      while (owner.exists() && call <= last && !rank.is_complete_before(op, call)) {
        const bool is_new = !owner_of_call[call].exists();
        const auto rows =
            rank.calls[call].is(Call::folded) ? rank.rows_of_run(call) : std::span<const Fold>();
        if (is_new && rows.empty()) add_call(call, owner);
        for (const Fold& row : rows.first(is_new ? rows.size() : 0)) add_call(row.call, owner);
        const Fold* next = rows.data() + rows.size();
        call = rows.empty() || next == rank.folds.end() ? CallId() : next->call;
      }
    });
  }

  void add_call(CallId id, InstanceId owner) {
    const Call& call = rank.calls[id];
    Cost& share = share_of(owner);
    share.span = {std::min(share.span.begin, call.enter), std::max(share.span.end, call.leave)};
    share.selected = share.selected || (is_selected && selection.touches(number, call));
    if (!is_selected || owner_of_call[id].exists()) return;
    owner_of_call[id] = owner;
    share.in_mpi += rank.busy_part(call, selection.overlap(number, {call.enter, call.leave}));
  }

  Cost& share_of(InstanceId instance) {
    constexpr size_t largest_batch = 1024;
    if (!batch.empty() && batch.back().first == instance) return batch.back().second;
    if (batch.size() == largest_batch) flush();
    return batch.emplace_back(instance, Cost()).second;
  }

  void flush() {
    const std::lock_guard lock(mutex);
    for (const auto& [instance, share] : batch) costs.instances[instance].add(share);
    batch.clear();
    costs.messages += std::exchange(messages, 0);
    costs.explained += std::exchange(explained, 0);
  }
};

}  // namespace

Costs measure_costs(const Engine& engine, const EventGraph& graph, const Matches& matches,
                    const Selection& selection) {
  Costs costs{std::vector<Cost>(matches.instances.size())};
  std::mutex mutex;
  for_each_in_parallel(graph.trace.ranks.size(), [&](size_t rank) {
    RankCosts{graph, matches, selection, static_cast<int>(rank), costs, mutex}.measure(engine.get<Waits>());
  });
  return costs;
}

}  // namespace rankscope::patterns
