#include "features/patterns/costs.hpp"

#include <atomic>

#include "base/parallel.hpp"
#include "engine/waits/wait_states.hpp"

namespace rankscope::patterns {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

void add(int64_t& sum, int64_t amount) {
  if (amount != 0) std::atomic_ref(sum).fetch_add(amount, relaxed);
}

template <class Better>
void improve(Time& best, Time candidate, Better is_better) {
  const std::atomic_ref shared(best);
  Time seen = shared.load(relaxed);
  while (is_better(candidate, seen) && !shared.compare_exchange_weak(seen, candidate, relaxed)) {
  }
}

/// Adds one rank's share to the costs, which all ranks write at once.
class RankCosts {
 public:
  RankCosts(const EventGraph& graph, const Matches& matches, const Selection& selection, int number,
            Costs& costs)
      : graph_(graph),
        matches_(matches),
        selection_(selection),
        number_(number),
        rank_(graph.trace.ranks[number]),
        is_selected_(selection.has_rank(number)),
        costs_(costs),
        owner_of_call_(rank_.calls.size()) {}

  void measure(const Waits& waits) {
    add_operations();
    add_polls();
    if (is_selected_ && current_.exists()) add_waits(waits.of(number_));
    flush();
  }

 private:
  /// A probe belongs with the message that it saw.
  InstanceId owner_of(OpId id) const {
    const Op& op = rank_.ops[id];
    ItemId item = graph_.item_of_op[number_][id];
    if (!item.exists() && op.link.exists() && rank_.envelope(op).kind == OpKind::probe)
      item = graph_.item_of_op[rank_.envelope(op).peer][op.link];
    return item.exists() ? matches_.owners[item] : InstanceId();
  }

  void add_operations() {
    int64_t messages = 0;
    int64_t explained = 0;
    for (OpId id(0); id < rank_.ops.size(); ++id) {
      const Op& op = rank_.ops[id];
      const Envelope& envelope = rank_.envelope(op);
      const bool counts = is_selected_ && envelope.kind == OpKind::send && envelope.is_message() &&
                          selection_.contains(number_, rank_.calls[op.post].enter);
      if (counts) ++messages;
      const InstanceId owner = owner_of(id);
      if (!owner.exists()) continue;
      switch_to(owner);
      add_call(op.post);
      if (op.done.exists() && op.done != op.post) add_call(op.done);
      if (envelope.kind == OpKind::remote_access && is_selected_ &&
          selection_.contains(number_, rank_.calls[op.post].enter)) {
        ++share_.messages;
        share_.bytes += envelope.bytes + envelope.received;
      }
      if (!counts) continue;
      ++share_.messages;
      share_.bytes += envelope.bytes;
      if (!matches_.instances[owner].broken) ++explained;
    }
    add(costs_.messages, messages);
    add(costs_.explained, explained);
  }

  /// A run of polls counts for the instance of the first operation that it still awaits.
  void add_polls() {
    for (const Await& await : rank_.awaits) {
      CallId call = await.call;
      const CallId last = await.until.exists() ? await.until : await.call;
      rank_.for_each_op(await, [&](OpId op) {
        const InstanceId owner = owner_of(op);
        while (owner.exists() && call <= last && !rank_.is_complete_before(op, call))
          call = add_run(call, owner);
      });
    }
  }

  /// Adds an open call or a run of polls, unless it has an owner. Gives the next run, if any.
  CallId add_run(CallId first, InstanceId owner) {
    const bool is_new = !owner_of_call_[first].exists();
    if (is_new) switch_to(owner);
    if (!rank_.calls[first].is(Call::folded)) {
      if (is_new) add_call(first);
      return {};
    }
    const std::span<const Fold> rows = rank_.rows_of_run(first);
    if (is_new)
      for (const Fold& row : rows) add_call(row.call);
    const Fold* next = rows.data() + rows.size();
    return next != rank_.folds.end() ? next->call : CallId();
  }

  void add_waits(std::span<const Wait> waits) {
    for (const Wait& wait : waits) {
      if (!owner_of_call_[wait.call].exists()) continue;
      switch_to(owner_of_call_[wait.call]);
      share_.waiting += time_lost(rank_, number_, wait, selection_);
    }
  }

  void add_call(CallId id) {
    const Call& call = rank_.calls[id];
    share_.span = {std::min(share_.span.begin, call.enter), std::max(share_.span.end, call.leave)};
    if (!is_selected_) return;
    share_.selected = share_.selected || selection_.touches(number_, call);
    if (owner_of_call_[id].exists()) return;
    owner_of_call_[id] = current_;
    share_.in_mpi += rank_.busy_part(call, selection_.overlap(number_, {call.enter, call.leave}));
  }

  void switch_to(InstanceId instance) {
    if (instance == current_) return;
    flush();
    current_ = instance;
  }

  void flush() {
    if (!current_.exists()) return;
    Cost& cost = costs_.instances[current_];
    improve(cost.span.begin, share_.span.begin, std::less());
    improve(cost.span.end, share_.span.end, std::greater());
    add(cost.in_mpi, share_.in_mpi);
    add(cost.waiting, share_.waiting);
    add(cost.messages, share_.messages);
    add(cost.bytes, share_.bytes);
    if (share_.selected) std::atomic_ref(cost.selected).store(true, relaxed);
    share_ = {};
  }

  const EventGraph& graph_;
  const Matches& matches_;
  const Selection& selection_;
  const int number_;
  const Rank& rank_;
  const bool is_selected_;
  Costs& costs_;
  std::vector<InstanceId> owner_of_call_;
  InstanceId current_;
  Cost share_;  ///< of `current_`, and not yet added
};

}  // namespace

Costs measure_costs(const Engine& engine, const EventGraph& graph, const Matches& matches,
                    const Selection& selection) {
  Costs costs{std::vector<Cost>(matches.instances.size())};
  for_each_in_parallel(graph.trace.ranks.size(), [&](size_t rank) {
    RankCosts(graph, matches, selection, static_cast<int>(rank), costs).measure(engine.get<Waits>());
  });
  return costs;
}

}  // namespace rankscope::patterns
