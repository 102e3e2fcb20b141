#include "trace/link/causality.hpp"

#include <queue>

#include "base/sharing.hpp"
#include "trace/link/collectives.hpp"

namespace rankscope {
namespace {

/// A rising map from a rank's old times to its new ones.
class Shifts {
 public:
  Time operator()(Time time) const {
    const auto after = std::ranges::upper_bound(jumps_, time, {}, &Jump::at);
    if (after == jumps_.begin()) return time;
    constexpr Time decay = 100;
    const Jump& jump = *(after - 1);
    return time + std::max<Time>(0, jump.shift - (time - jump.at) / decay);
  }

  /// Times must come in order. True if it had to move.
  bool demand(Time time, Time earliest) {
    if ((*this)(time) >= earliest) return false;
    jumps_.push_back({time, earliest - time});
    return true;
  }

  template <class Archive, class Self>
  static void list_fields(Archive& archive, Self& self) {
    archive(self.jumps_);
  }

 private:
  struct Jump {
    Time at, shift;
  };
  std::vector<Jump> jumps_;
};

/// This rank's time `at` may not come before `after` on `rank`.
struct Constraint {
  Time at;
  Time after;
  int rank;
};

Column<Constraint> dependencies_of(const Trace& trace, const Rank& rank) {
  Column<Constraint> all;
  for (const Op& op : rank.ops)
    if (const OpRef before = certain_predecessor(trace, rank, op);
        before.exists() && &trace.ranks[before.rank] != &rank)
      all.push_back({rank.calls[op.done].leave, trace.posting_call(before).enter, before.rank});
  std::ranges::sort(all, {}, &Constraint::at);
  return all;
}

/// Walks all ranks' dependencies in causal order.
class Repair {
 public:
  explicit Repair(const std::vector<Column<Constraint>>& dependencies) {
    for (const Column<Constraint>& of_rank : dependencies)
      ranks_.push_back({{of_rank.begin(), of_rank.end()}});
  }

  /// Gives the shifts by rank, and how many calls they lengthen.
  std::pair<std::vector<Shifts>, uint64_t> run() {
    for (size_t rank = 0; rank < ranks_.size(); ++rank) settle(rank, false);
    // Only a wrong match, or times that are equal, can make a cycle. Cut it and go on.
    for (size_t rank = 0; rank < ranks_.size(); ++rank)
      while (!ranks_[rank].is_done()) settle(on_cycle(rank), true);
    std::vector<Shifts> shifts;
    shifts.reserve(ranks_.size());
    for (State& state : ranks_) shifts.push_back(std::move(state.shifts));
    return {std::move(shifts), moved_};
  }

 private:
  using Waiter = std::pair<Time, size_t>;
  struct State {
    std::span<const Constraint> dependencies;
    size_t next = 0;
    Shifts shifts;
    std::priority_queue<Waiter, std::vector<Waiter>, std::greater<>> waiters;
    uint64_t visit = 0;

    bool is_done() const { return next == dependencies.size(); }
    bool knows(Time time) const { return is_done() || dependencies[next].at > time; }
  };

  size_t on_cycle(size_t rank) {
    for (++visit_; std::exchange(ranks_[rank].visit, visit_) != visit_;)
      rank = ranks_[rank].dependencies[ranks_[rank].next].rank;
    return rank;
  }

  void settle(size_t first, bool force) {
    for (std::vector ready{first}; !ready.empty();) {
      const size_t rank = ready.back();
      ready.pop_back();
      State& state = ranks_[rank];
      for (; !state.is_done(); ++state.next, force = false) {
        const Constraint& dependency = state.dependencies[state.next];
        State& other = ranks_[dependency.rank];
        if (!force && !other.knows(dependency.after)) {
          other.waiters.emplace(dependency.after, rank);
          break;
        }
        moved_ += state.shifts.demand(dependency.at, other.shifts(dependency.after)) ? 1 : 0;
      }
      for (; !state.waiters.empty() && state.knows(state.waiters.top().first); state.waiters.pop())
        ready.push_back(state.waiters.top().second);
    }
  }

  std::vector<State> ranks_;
  uint64_t moved_ = 0;
  uint64_t visit_ = 0;
};

[[gnu::flatten]] Violations violations_on(const Trace& trace, const Rank& rank) {
  Violations found;
  for (const Op& op : rank.ops) {
    const OpRef before = certain_predecessor(trace, rank, op);
    if (!before.exists() || trace.posting_call(before).enter <= rank.calls[op.done].leave) continue;
    ++found.all;
    found.within_one_clock += trace.ranks[before.rank].clock == rank.clock ? 1 : 0;
  }
  return found;
}

}  // namespace

OpRef certain_predecessor(const Trace& trace, const Rank& rank, const Op& op) {
  const Envelope& envelope = rank.envelope(op);
  const bool receives = envelope.kind == OpKind::receive || envelope.kind == OpKind::probe;
  if ((!receives && !synchronises(trace, rank, op)) || !rank.is_complete(op)) return {};
  const OpRef partner = Trace::partner(rank, op);
  if (!partner.exists() || envelope.is(Envelope::ambiguous)) return {};
  const Rank& other = trace.ranks[partner.rank];
  return other.threads.size() > 1 && other.envelope(trace.op(partner)).is(Envelope::ambiguous) ? OpRef{}
                                                                                               : partner;
}

Violations count_violations(const Trace& trace) {
  const auto by_rank =
      share_out(trace.ranks.size(), [&](size_t index) { return violations_on(trace, trace.ranks[index]); });
  Violations total;
  for (const Violations& found : by_rank)
    total = {total.all + found.all, total.within_one_clock + found.within_one_clock};
  return total;
}

uint64_t repair_causality(Trace& trace) {
  const auto dependencies =
      share_out(trace.ranks.size(), [&](size_t rank) { return dependencies_of(trace, trace.ranks[rank]); });
  const auto repair = from_leader([&] { return Repair(dependencies).run(); });
  for_own_share(trace.ranks.size(), [&](size_t rank) { trace.ranks[rank].map_times(repair.first[rank]); });
  return repair.second;
}

}  // namespace rankscope
