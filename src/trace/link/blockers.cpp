#include "trace/link/blockers.hpp"

#include "base/sharing.hpp"
#include "trace/link/collectives.hpp"

namespace rankscope {
namespace {

/// The members from `first` on, up to those of the next row, have the same blocker.
struct Waiters {
  uint32_t first;
  OpRef blocker;
};

/// The last of some operations to begin, of those that begin by `deadline`; nothing once one of them is
/// missing.
class Latest {
 public:
  explicit Latest(const Trace& trace, Time deadline = INT64_MAX) : trace_(&trace), deadline_(deadline) {}

  void add(OpRef op) {
    whole_ = whole_ && op.exists();
    if (!whole_) return;
    const Time enter = trace_->posting_call(op).enter;
    if (enter > deadline_ || (latest_.exists() && enter <= enter_)) return;
    latest_ = op;
    enter_ = enter;
  }

  OpRef get() const { return whole_ ? latest_ : OpRef{}; }

 private:
  const Trace* trace_;
  Time deadline_;
  OpRef latest_;
  Time enter_ = 0;
  bool whole_ = true;
};

/// MPI lets a member go once it has what it needs. So unless it must wait for all, a member waited at most
/// for the last of its partners who came before it left.
class Instance {
 public:
  Instance(const Trace& trace, const CollectiveSequence& sequence, size_t number, Column<Waiters>& found)
      : trace_(trace), sequence_(sequence), number_(number), found_(found) {}

  void find_blockers() {
    const auto kind = agreed_kind();
    if (kind == OpKind::barrier || kind == OpKind::all_to_all)
      wait_for_other_group();
    else if (kind == OpKind::one_to_all)
      wait_for_root();
    else if (kind == OpKind::all_to_one)
      root_waits();
    else if (kind == OpKind::scan)
      wait_for_lower_ranks();
    else if (kind == OpKind::neighbourhood)
      wait_for_neighbours();
    else if (kind == OpKind::other_collective)
      wait_for_members({0, size()}, {0, size()});
  }

 private:
  struct Members {
    size_t first, end;
  };

  size_t size() const { return sequence_.members.size(); }
  OpRef at(size_t member) const { return sequence_.at(member, number_); }
  const Envelope& envelope(OpRef op) const { return trace_.ranks[op.rank].envelope(trace_.op(op)); }

  /// For this member and all after it. Members come in order.
  void set_from(size_t member, OpRef blocker) {
    const OpRef before = found_.back().blocker;
    if (blocker.rank == before.rank && blocker.op == before.op) return;
    if (found_.back().first == member)
      found_.back().blocker = blocker;
    else
      found_.push_back({static_cast<uint32_t>(member), blocker});
  }

  /// Nothing if the members called different collectives.
  OpKind agreed_kind() const {
    OpKind kind = OpKind::none;
    for (size_t member = 0; member < size(); ++member) {
      const OpRef op = at(member);
      if (!op.exists()) continue;
      if (kind != OpKind::none && envelope(op).kind != kind) return OpKind::none;
      kind = envelope(op).kind;
    }
    return kind;
  }

  /// When the member left, if that was before `last` came. Between two clocks it must be so beyond doubt.
  std::optional<Time> left_before(size_t member, OpRef last) const {
    const OpRef own = at(member);
    if (!own.exists() || !last.exists()) return std::nullopt;
    const Rank& rank = trace_.ranks[own.rank];
    const Op& op = rank.ops[own.op];
    const bool same_clock = rank.clock == trace_.ranks[last.rank].clock;
    if (!rank.is_complete(op) || (!same_clock && !trace_.clocks.bounded)) return std::nullopt;
    const Time left = rank.calls[op.done].leave;
    const bool is_early = left + (same_clock ? 0 : trace_.clocks.error) < trace_.posting_call(last).enter;
    return is_early ? std::optional(left) : std::nullopt;
  }

  /// The last of the partners that `add_all` gives to a `Latest`, of those who came before the member left.
  template <class AddAll>
  OpRef last_awaited(size_t member, const AddAll& add_all) const {
    Latest latest(trace_);
    add_all(latest);
    if (const auto left = left_before(member, latest.get())) add_all(latest = Latest(trace_, *left));
    return latest.get();
  }

  /// On an intercommunicator a member's partners are the other group.
  Members partners_of(size_t member) const {
    const size_t split = sequence_.first_group_size;
    return member >= split ? Members{0, split} : Members{split < size() ? split : 0, size()};
  }

  std::optional<size_t> root() const {
    for (size_t member = 0; member < size(); ++member)
      if (const OpRef op = at(member); op.exists() && envelope(op).peer == op.rank) return member;
    return std::nullopt;
  }

  void wait_for_other_group() {
    const size_t split = sequence_.first_group_size;
    wait_for_members({0, split}, partners_of(0));
    if (split < size()) wait_for_members({split, size()}, partners_of(split));
  }

  void wait_for_members(Members waiters, Members partners) {
    Latest latest(trace_);
    for (size_t member = partners.first; member < partners.end; ++member) latest.add(at(member));
    const OpRef last = latest.get();
    set_from(waiters.first, last);
    if (!last.exists() || synchronises(trace_, trace_.ranks[last.rank], trace_.op(last))) return;
    const Function& function = trace_.function_of(trace_.posting_call(last).site);
    // Other tools record these as collectives. The first is local, and the others lie outside the run time.
    if (function.name == "MPI_Comm_free" || function.kind == FunctionClass::init ||
        function.kind == FunctionClass::finalize)
      return set_from(waiters.first, {});
    std::vector<std::pair<Time, size_t>> arrivals;
    for (size_t member = waiters.first; member < waiters.end; ++member) {
      const auto left = left_before(member, last);
      // One that left a file's collective early was busy with the file instead.
      if (!left || function.kind == FunctionClass::io) {
        set_from(member, left ? OpRef{} : last);
        continue;
      }
      if (arrivals.empty()) arrivals = in_order_of_arrival(partners);
      const auto next = std::ranges::upper_bound(arrivals, *left, {}, &std::pair<Time, size_t>::first);
      set_from(member, next != arrivals.begin() ? at(std::prev(next)->second) : OpRef{});
    }
  }

  std::vector<std::pair<Time, size_t>> in_order_of_arrival(Members members) const {
    std::vector<std::pair<Time, size_t>> arrivals;
    for (size_t member = members.end; member-- > members.first;)
      arrivals.emplace_back(trace_.posting_call(at(member)).enter, member);
    std::ranges::stable_sort(arrivals, {}, &std::pair<Time, size_t>::first);
    return arrivals;
  }

  void wait_for_root() {
    const auto source = root();
    if (!source) return;
    const OpRef sender = at(*source);
    for (size_t member = 0; member < size(); ++member)
      if (const OpRef op = at(member); op.exists())
        set_from(member, member != *source && envelope(op).peer == sender.rank && !left_before(member, sender)
                             ? sender
                             : OpRef{});
  }

  void root_waits() {
    const auto target = root();
    if (!target) return;
    set_from(*target, last_awaited(*target, [&, others = partners_of(*target)](Latest& latest) {
      for (size_t other = others.first; other < others.end; ++other)
        if (other != *target) latest.add(at(other));
    }));
    set_from(*target + 1, {});
  }

  /// Only a scan of nothing lets a member go early.
  void wait_for_lower_ranks() {
    Latest latest(trace_);
    for (size_t member = 0; member < size(); ++member) {
      set_from(member, left_before(member, latest.get()) ? OpRef{} : latest.get());
      latest.add(at(member));
    }
  }

  void wait_for_neighbours() {
    std::vector<OpRef> by_rank;
    for (size_t member = 0; member < size(); ++member)
      if (at(member).exists()) by_rank.push_back(at(member));
    std::ranges::sort(by_rank, {}, &OpRef::rank);
    for (size_t member = 0; member < size(); ++member) {
      if (!at(member).exists()) continue;
      set_from(member, last_awaited(member, [&](Latest& latest) {
                 for (const int source : trace_.ranks[at(member).rank].sources_on(sequence_.communicator)) {
                   const auto found = std::ranges::lower_bound(by_rank, source, {}, &OpRef::rank);
                   latest.add(found != by_rank.end() && found->rank == source ? *found : OpRef{});
                 }
               }));
    }
  }

  const Trace& trace_;
  const CollectiveSequence& sequence_;
  size_t number_;
  Column<Waiters>& found_;
};

/// The blockers of some consecutive instances on one communicator.
struct Batch {
  Column<Waiters> rows;
  Column<uint32_t> starts;  ///< by instance, and one more

  OpRef blocker_of(size_t instance, size_t member) const {
    const std::span own(rows.begin() + starts[instance], rows.begin() + starts[instance + 1]);
    return std::prev(std::ranges::upper_bound(own, member, {}, &Waiters::first))->blocker;
  }
};

size_t batch_length(const CollectiveSequence& sequence) {
  constexpr size_t parts = 16'384;
  return std::max<size_t>(64, parts / std::max<size_t>(1, sequence.members.size()));
}

Batch find_batch(const Trace& trace, const CollectiveSequence& sequence, size_t first) {
  Batch batch;
  for (size_t number = first; number < std::min(sequence.length, first + batch_length(sequence)); ++number) {
    batch.starts.push_back(batch.rows.size());
    batch.rows.push_back({0, {}});
    Instance(trace, sequence, number, batch.rows).find_blockers();
  }
  batch.starts.push_back(batch.rows.size());
  return batch;
}

}  // namespace

void find_blockers(Trace& trace, const std::vector<CollectiveSequence>& sequences) {
  std::vector<std::pair<size_t, size_t>> firsts;  // of each batch: its sequence and instance
  std::vector<size_t> first_batches;
  std::vector<std::vector<std::pair<size_t, size_t>>> seats(trace.ranks.size());  // sequence and member
  const spmd::Share own = spmd::share_of(trace.ranks.size());
  for (size_t index = 0; index < sequences.size(); ++index) {
    const CollectiveSequence& sequence = sequences[index];
    first_batches.push_back(firsts.size());
    for (size_t first = 0; first < sequence.length; first += batch_length(sequence))
      firsts.emplace_back(index, first);
    for (size_t member = 0; member < sequence.members.size(); ++member)
      if (const int rank = sequence.members[member].rank; rank >= 0 && own.has(rank))
        seats[rank].emplace_back(index, member);
  }
  const auto batches = share_out(firsts.size(), [&](size_t batch) {
    return find_batch(trace, sequences[firsts[batch].first], firsts[batch].second);
  });
  for_own_share(trace.ranks.size(), [&](size_t number) {
    Rank& rank = trace.ranks[number];
    for (const auto& [index, member] : seats[number]) {
      const size_t length = batch_length(sequences[index]);
      for (const Participation& part : sequences[index].members[member].parts)
        rank.collectives.set_blocker(rank.ops[part.op].link,
                                     batches[first_batches[index] + part.instance / length].blocker_of(
                                         part.instance % length, member));
    }
  });
}

}  // namespace rankscope
