#include "features/hang/buffering.hpp"

#include <utility>

#include "base/sharing.hpp"
#include "engine/completions.hpp"
#include "trace/model/collective_sequence.hpp"

namespace rankscope {
namespace {

/// A thread, as a queue of operations that must complete in turn.
struct Walker {
  const Rank* rank = nullptr;
  const Completions* ops = nullptr;
  int number = 0;
  uint32_t next = 0, goal = 0, end = 0;  ///< among `ops`; it passes `goal` only for another's sake
  uint32_t posted = 0, end_op = 0;       ///< it has posted all its operations before the first of these
  bool is_on_path = false;
};

/// Completes the operations whose calls lie in a window of time, as if no send were buffered. Earlier ones
/// count as complete. So a cycle is met in the window that holds its earliest call, if not before.
class Walk {
 public:
  Walk(const Trace& trace, std::span<const CollectiveSequence> sequences,
       std::span<const Completions> completions, Interval window)
      : trace_(trace), sequences_(sequences), arrived_(sequences.size()) {
    for (int number = 0; number < std::ssize(trace.ranks); ++number) {
      const Rank& rank = trace.ranks[number];
      const Completions& ops = completions[number];
      first_walker_.push_back(walkers_.size());
      has_one_each_ = has_one_each_ && rank.threads.size() == 1;
      for (const Thread& thread : rank.threads) {
        const uint32_t first = ops.before(rank, thread.first_call), end = ops.before(rank, thread.end_call);
        const auto from = [&](Time time) -> uint32_t {
          return *std::ranges::partition_point(std::views::iota(first, end + 1), [&](uint32_t place) {
            return place < end && rank.calls[rank.ops[ops[place]].done].enter < time;
          });
        };
        walkers_.push_back(
            {&rank, &ops, number, from(window.begin), from(window.end), end, thread.first_op, thread.end_op});
      }
    }
    first_walker_.push_back(walkers_.size());
  }

  /// False at a cycle, after which `break_cycle` lets it go on.
  [[gnu::flatten]] bool run() {
    while (!path_.empty() || root_ < walkers_.size()) {
      if (path_.empty()) ask(root_++, {});
      const Demand demand = path_.back();
      const OpRef needed = advance(walkers_[demand.walker], demand.op);
      if (!needed.exists()) {
        drop_demand();
      } else if (closing_ = walker_of(needed); walkers_[closing_].is_on_path) {
        return false;
      } else {
        ask(closing_, needed.op);
      }
    }
    return true;
  }

  /// Lets its standard sends complete, and adds them to `buffered` unless some call in it had a choice.
  void break_cycle(std::vector<OpRef>& buffered) {
    std::vector<size_t> cycle;
    for (; path_.back().walker != closing_; drop_demand()) cycle.push_back(path_.back().walker);
    cycle.push_back(closing_);
    std::ranges::reverse(cycle);
    const bool is_certain =
        std::ranges::none_of(cycle, [&](size_t walker) { return had_a_choice(stuck_op(walker)); });
    std::erase_if(cycle, [&](size_t walker) {
      const Envelope& envelope = walkers_[walker].rank->envelope(trace_.op(stuck_op(walker)));
      return envelope.kind != OpKind::send || envelope.is(Envelope::synchronous);
    });
    if (is_certain)
      std::ranges::transform(cycle, std::back_inserter(buffered),
                             [&](size_t walker) { return stuck_op(walker); });
    if (cycle.empty()) cycle = {closing_};
    for (const size_t walker : cycle) ++walkers_[walker].next;
  }

 private:
  struct Demand {
    size_t walker;
    OpId op;  ///< that it is to post; none if it is only to reach its goal
  };

  void ask(size_t walker, OpId op) {
    walkers_[walker].is_on_path = true;
    path_.push_back({walker, op});
  }
  void drop_demand() {
    walkers_[path_.back().walker].is_on_path = false;
    path_.pop_back();
  }

  size_t walker_of(OpRef op) const {
    if (has_one_each_) return op.rank;
    const size_t first = first_walker_[op.rank];
    const auto all_but_last = std::span(walkers_).subspan(first, first_walker_[op.rank + 1] - first - 1);
    return first + (std::ranges::upper_bound(all_but_last, uint32_t{op.op}, {}, &Walker::end_op) -
                    all_but_last.begin());
  }
  bool is_posted(OpRef op) const { return op.op < walkers_[walker_of(op)].posted; }

  /// An operation that must be posted before `op` can complete, and is not yet.
  OpRef lacking(const Rank& rank, const Op& op) {
    const Envelope& envelope = rank.envelope(op);
    if (!op.link.exists() || envelope.is(Envelope::buffered)) return {};
    if (envelope.kind != OpKind::barrier && envelope.kind != OpKind::all_to_all) {
      const OpRef partner = Trace::partner(rank, op);
      return partner.exists() && !is_posted(partner) ? partner : OpRef{};
    }
    const CollectiveSequence& sequence = sequences_[envelope.communicator];
    const uint32_t instance = rank.collectives[op.link].instance;
    if (instance >= sequence.length) return {};
    arrived_[envelope.communicator].resize(sequence.length);
    for (uint32_t& member = arrived_[envelope.communicator][instance]; member < sequence.members.size();
         ++member)
      if (const OpRef other = sequence.at(member, instance); other.exists() && !is_posted(other))
        return other;
    return {};
  }

  /// Goes as far as it can. Gives what it lacks to post `wanted`, or without one to reach its goal.
  OpRef advance(Walker& walker, OpId wanted) {
    const Rank& rank = *walker.rank;
    for (; walker.next < walker.end; ++walker.next) {
      const Op op = rank.ops[(*walker.ops)[walker.next]];
      while (walker.posted < walker.end_op && rank.ops[walker.posted].post <= op.done) ++walker.posted;
      const bool has_posted = wanted < walker.posted;
      if (walker.next >= walker.goal && (has_posted || !wanted.exists())) return {};
      if (const OpRef needed = lacking(rank, op); needed.exists()) return has_posted ? OpRef() : needed;
    }
    walker.posted = walker.end_op;
    return {};
  }

  OpRef stuck_op(size_t index) const {
    const Walker& walker = walkers_[index];
    return {walker.number, (*walker.ops)[walker.next]};
  }

  bool had_a_choice(OpRef ref) const {
    const Rank& rank = trace_.ranks[ref.rank];
    const std::string& name = trace_.function_of(rank.calls[trace_.op(ref).done].site).name;
    return rank.envelope(trace_.op(ref)).is(Envelope::posted_any_source | Envelope::ambiguous) ||
           name.starts_with("MPI_Test") || name.starts_with("MPI_I") || name.ends_with("any") ||
           name.ends_with("some") || name.ends_with("get_status");
  }

  const Trace& trace_;
  std::span<const CollectiveSequence> sequences_;
  std::vector<std::vector<uint32_t>> arrived_;  ///< by communicator and instance: the members known to have
  std::vector<size_t> first_walker_;
  std::vector<Walker> walkers_;
  bool has_one_each_ = true;
  std::vector<Demand> path_;  ///< each is held up by the next
  size_t root_ = 0;           ///< the next to begin a path
  size_t closing_ = 0;        ///< the walker that was last needed
};

}  // namespace

std::vector<OpRef> sends_that_need_buffering(const Trace& trace) {
  const std::vector<CollectiveSequence> sequences = collective_sequences(trace);
  const auto completions =
      share_out(trace.ranks.size(), [&](size_t rank) { return Completions(trace.ranks[rank]); });
  // Most runs have no cycle, which each process can show for a part of the time.
  if (const auto parts = static_cast<Time>(spmd::size()); parts > 1) {
    const Time length = trace.duration / parts + 1;
    const auto cycles = share_out(parts, [&](size_t part) {
      const Time begin = static_cast<Time>(part) * length;
      return Walk(trace, sequences, completions, {begin, begin + length}).run() ? 0 : 1;
    });
    if (std::ranges::max(cycles) == 0) return {};
  }
  return from_leader([&] {
    std::vector<OpRef> buffered;
    for (Walk walk(trace, sequences, completions, {INT64_MIN, INT64_MAX}); !walk.run();)
      walk.break_cycle(buffered);
    return buffered;
  });
}

}  // namespace rankscope
