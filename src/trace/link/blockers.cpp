#include "trace/link/blockers.hpp"

#include "base/sharing.hpp"

namespace rankscope {
namespace {

/// The members from `first` on, up to those of the next row, have the same blocker.
struct Waiters {
  uint32_t first;
  OpRef blocker;
};

/// The last of some operations to begin; nothing once one of them is missing.
class Latest {
 public:
  explicit Latest(const Trace& trace) : trace_(&trace) {}

  void add(OpRef op) {
    whole_ = whole_ && op.exists();
    if (!whole_) return;
    const Time enter = trace_->posting_call(op).enter;
    if (latest_.exists() && enter <= enter_) return;
    latest_ = op;
    enter_ = enter;
  }

  OpRef get() const { return whole_ ? latest_ : OpRef{}; }

 private:
  const Trace* trace_;
  OpRef latest_;
  Time enter_ = 0;
  bool whole_ = true;
};

class Instance {
 public:
  Instance(const Trace& trace, const CollectiveSequence& sequence, size_t number, Column<Waiters>& found)
      : trace_(trace), sequence_(sequence), number_(number), found_(found) {}

  void find_blockers() {
    const auto kind = agreed_kind();
    if (kind == OpKind::barrier || kind == OpKind::all_to_all)
      wait_for_all();
    else if (kind == OpKind::one_to_all)
      wait_for_root();
    else if (kind == OpKind::all_to_one)
      root_waits();
    else if (kind == OpKind::scan)
      wait_for_lower_ranks();
    else if (kind == OpKind::neighbourhood)
      wait_for_neighbours();
    else if (kind == OpKind::other_collective)
      wait_on_file();
  }

 private:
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

  /// On an intercommunicator a member's partners are the other group.
  OpRef last_partner(size_t member, bool skip_self) const {
    const size_t split = sequence_.first_group_size;
    const bool in_first = member < split;
    Latest latest(trace_);
    for (size_t other = in_first && split < size() ? split : 0; other < (in_first ? size() : split); ++other)
      if (other != member || !skip_self) latest.add(at(other));
    return latest.get();
  }

  std::optional<size_t> root() const {
    for (size_t member = 0; member < size(); ++member)
      if (const OpRef op = at(member); op.exists() && envelope(op).peer == op.rank) return member;
    return std::nullopt;
  }

  void wait_for_all() {
    set_from(0, last_partner(0, false));
    if (const size_t split = sequence_.first_group_size; split < size())
      set_from(split, last_partner(split, false));
  }

  /// MPI may let a member through early. One that left before the last came was busy with the file instead.
  void wait_on_file() {
    const OpRef last = last_partner(0, false);
    if (!last.exists()) return;
    const Call latest = trace_.posting_call(last);
    if (trace_.function_of(latest.site).kind != FunctionClass::io) return;
    for (size_t member = 0; member < size(); ++member) {
      const OpRef ref = at(member);
      const CallId done = ref.exists() ? trace_.op(ref).done : CallId();
      set_from(member,
               done.exists() && trace_.ranks[ref.rank].calls[done].leave > latest.enter ? last : OpRef{});
    }
  }

  void wait_for_root() {
    const auto source = root();
    if (!source) return;
    const OpRef sender = at(*source);
    for (size_t member = 0; member < size(); ++member)
      if (const OpRef op = at(member); op.exists())
        set_from(member, member != *source && envelope(op).peer == sender.rank ? sender : OpRef{});
  }

  void root_waits() {
    const auto target = root();
    if (!target) return;
    set_from(*target, last_partner(*target, true));
    set_from(*target + 1, {});
  }

  void wait_for_lower_ranks() {
    Latest latest(trace_);
    for (size_t member = 0; member < size(); ++member) {
      set_from(member, latest.get());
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
      Latest latest(trace_);
      for (const int source : trace_.ranks[at(member).rank].sources_on(sequence_.communicator)) {
        const auto found = std::ranges::lower_bound(by_rank, source, {}, &OpRef::rank);
        latest.add(found != by_rank.end() && found->rank == source ? *found : OpRef{});
      }
      set_from(member, latest.get());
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
