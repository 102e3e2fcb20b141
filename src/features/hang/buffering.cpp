#include "features/hang/buffering.hpp"

#include <deque>
#include <queue>
#include <utility>

#include "base/parallel.hpp"
#include "trace/model/collective_sequence.hpp"
#include "trace/model/prefetch.hpp"

namespace rankscope {
namespace {

/// A thread, as a queue of operations that must complete in turn.
struct Walker {
  using Waiter = std::pair<uint32_t, size_t>;  // the operation that it needs, and the walker

  int rank = 0;
  std::span<const OpId> ops;  ///< by the call that completes them
  size_t next = 0;
  uint32_t posted = 0, end_op = 0;  ///< it has posted all its operations before the first of these
  std::optional<size_t> blocked_on;
  std::priority_queue<Waiter, std::vector<Waiter>, std::greater<>> waiters;
  uint64_t visit = 0;
};

std::vector<OpId> in_order_of_completion(const Rank& rank) {
  std::vector<OpId> ops;
  ops.reserve(rank.ops.size());
  for (OpId id(0); id < rank.ops.size(); ++id) {
    const Op& op = rank.ops[id];
    if (op.done.exists() && op.link.exists() && !rank.envelope(op).is(Envelope::buffered)) ops.push_back(id);
  }
  const auto done = [&](OpId id) { return uint32_t{rank.ops[id].done}; };
  if (!std::ranges::is_sorted(ops, {}, done)) std::ranges::stable_sort(ops, {}, done);
  return ops;
}

class Walk {
 public:
  explicit Walk(const Trace& trace)
      : trace_(trace),
        sequences_(collective_sequences(trace)),
        arrived_(sequences_.size()),
        ops_(map_in_parallel(trace.ranks.size(),
                             [&](size_t rank) { return in_order_of_completion(trace.ranks[rank]); })) {
    for (size_t id = 0; id < sequences_.size(); ++id) arrived_[id].resize(sequences_[id].length);
    for (int number = 0; number < std::ssize(trace.ranks); ++number) {
      const Rank& rank = trace.ranks[number];
      first_walker_.push_back(walkers_.size());
      auto begin = ops_[number].cbegin();
      for (const Thread& thread : rank.threads) {
        const auto end = std::partition_point(begin, ops_[number].cend(),
                                              [&](OpId id) { return rank.ops[id].done < thread.end_call; });
        ready_.push_back(walkers_.size());
        walkers_.push_back({.rank = number,
                            .ops = {std::exchange(begin, end), end},
                            .posted = thread.first_op,
                            .end_op = thread.end_op});
      }
    }
    first_walker_.push_back(walkers_.size());
  }

  std::vector<OpRef> run() {
    run_ready();
    for (size_t walker = 0; walker < walkers_.size(); ++walker) {
      while (walkers_[walker].blocked_on) {
        break_cycle(walker);
        run_ready();
      }
    }
    return buffered_;
  }

 private:
  size_t walker_of(OpRef op) const {
    const size_t first = first_walker_[op.rank];
    const auto all_but_last = std::span(walkers_).subspan(first, first_walker_[op.rank + 1] - first - 1);
    return first + (std::ranges::upper_bound(all_but_last, uint32_t{op.op}, {}, &Walker::end_op) -
                    all_but_last.begin());
  }
  bool is_posted(OpRef op) const { return op.op < walkers_[walker_of(op)].posted; }

  /// An operation that must be posted before `op` can complete, and is not yet.
  OpRef lacking(const Rank& rank, const Op& op) {
    const Envelope& envelope = rank.envelope(op);
    if (envelope.kind != OpKind::barrier && envelope.kind != OpKind::all_to_all) {
      const OpRef partner = Trace::partner(rank, op);
      return partner.exists() && !is_posted(partner) ? partner : OpRef{};
    }
    const CollectiveSequence& sequence = sequences_[envelope.communicator];
    const uint32_t instance = rank.collectives[op.link].instance;
    if (instance >= sequence.length) return {};
    for (uint32_t& member = arrived_[envelope.communicator][instance]; member < sequence.members.size();
         ++member)
      if (const OpRef other = sequence.at(member, instance); other.exists() && !is_posted(other))
        return other;
    return {};
  }

  void advance(size_t index) {
    Walker& walker = walkers_[index];
    const Rank& rank = trace_.ranks[walker.rank];
    for (walker.blocked_on.reset(); walker.next < walker.ops.size(); ++walker.next) {
      const Op& op = rank.ops[walker.ops[walker.next]];
      while (walker.posted < walker.end_op && rank.ops[walker.posted].post <= op.done) ++walker.posted;
      if (const OpRef needed = lacking(rank, op); needed.exists()) {
        walker.blocked_on = walker_of(needed);
        walkers_[*walker.blocked_on].waiters.emplace(needed.op, index);
        break;
      }
    }
    if (!walker.blocked_on) walker.posted = walker.end_op;
    for (; !walker.waiters.empty() && walker.waiters.top().first < walker.posted; walker.waiters.pop())
      ready_.push_back(walker.waiters.top().second);
  }

  [[gnu::flatten]] void run_ready() {
    for (; !ready_.empty(); ready_.pop_front()) {
      constexpr size_t ahead = 3, rows = 12;
      if (ready_.size() > 2 * ahead) {
        prefetch_columns(trace_.ranks[walkers_[ready_[2 * ahead]].rank]);
        const Walker& soon = walkers_[ready_[ahead]];
        prefetch_rows(trace_.ranks[soon.rank].ops, soon.posted, rows);
        prefetch_rows(trace_.ranks[soon.rank].envelopes, 0, rows);
        __builtin_prefetch(soon.ops.data() + soon.next);
      }
      advance(ready_.front());
    }
  }

  OpRef stuck_op(size_t walker) const {
    return {walkers_[walker].rank, walkers_[walker].ops[walkers_[walker].next]};
  }

  bool had_a_choice(OpRef ref) const {
    const Rank& rank = trace_.ranks[ref.rank];
    const std::string& name = trace_.function_of(rank.calls[trace_.op(ref).done].site).name;
    return rank.envelope(trace_.op(ref)).is(Envelope::posted_any_source | Envelope::ambiguous) ||
           name.starts_with("MPI_Test") || name.starts_with("MPI_I") || name.ends_with("any") ||
           name.ends_with("some") || name.ends_with("get_status");
  }

  void break_cycle(size_t index) {
    const auto next = [&](size_t walker) { return walkers_[walker].blocked_on.value_or(walker); };
    for (++visit_; std::exchange(walkers_[index].visit, visit_) != visit_;) index = next(index);
    std::vector<size_t> cycle{index};
    while (next(cycle.back()) != index) cycle.push_back(next(cycle.back()));
    const bool is_certain =
        std::ranges::none_of(cycle, [&](size_t walker) { return had_a_choice(stuck_op(walker)); });
    std::erase_if(cycle, [&](size_t walker) {
      const Envelope& envelope = trace_.ranks[walkers_[walker].rank].envelope(trace_.op(stuck_op(walker)));
      return envelope.kind != OpKind::send || envelope.is(Envelope::synchronous);
    });
    if (is_certain)
      std::ranges::transform(cycle, std::back_inserter(buffered_),
                             [&](size_t walker) { return stuck_op(walker); });
    if (cycle.empty()) cycle = {index};
    for (const size_t walker : cycle) {
      ++walkers_[walker].next;
      ready_.push_back(walker);
    }
  }

  const Trace& trace_;
  std::vector<CollectiveSequence> sequences_;
  std::vector<std::vector<uint32_t>> arrived_;  ///< by communicator and instance: the members known to have
  std::vector<std::vector<OpId>> ops_;
  std::vector<size_t> first_walker_;
  std::vector<Walker> walkers_;
  std::deque<size_t> ready_;
  std::vector<OpRef> buffered_;
  uint64_t visit_ = 0;
};

}  // namespace

std::vector<OpRef> sends_that_need_buffering(const Trace& trace) { return Walk(trace).run(); }

}  // namespace rankscope
