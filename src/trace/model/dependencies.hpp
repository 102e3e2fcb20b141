// What each call had to wait for, whatever its paradigm. The dependencies of MPI's messages and collectives
// are implicit in the matched operations, and all others are rows of `Rank::dependencies`; whoever reads them
// here sees no difference. The trace must be linked. A pass is linear in the rank's operations and rows.
#pragma once

#include <queue>

#include "trace/model/trace.hpp"

namespace rankscope {

/// Nothing for an operation that waits for no partner, or whose dependencies are rows.
constexpr std::optional<WaitKind> kind_of_wait(OpKind kind) {
  switch (kind) {
    case OpKind::receive:
    case OpKind::probe:
      return WaitKind::late_sender;
    case OpKind::send:
      return WaitKind::late_receiver;
    case OpKind::barrier:
      return WaitKind::wait_at_barrier;
    case OpKind::all_to_all:
    case OpKind::neighbourhood:
    case OpKind::other_collective:
      return WaitKind::wait_at_nxn;
    case OpKind::one_to_all:
      return WaitKind::late_broadcast;
    case OpKind::all_to_one:
      return WaitKind::early_reduce;
    case OpKind::scan:
      return WaitKind::early_scan;
    default:
      return std::nullopt;
  }
}

/// A dependency, as the iterator gives it.
struct Edge : Dependency {
  Time time = 0;  ///< of the release
  OpId op;        ///< that implies it, if one does

  /// Of two ranks that come together, the lower one counts as later.
  bool is_later_than(const Edge& other) const {
    return time != other.time ? time > other.time : release.rank < other.release.rank;
  }
};

/// The call from whose entry on an operation is ready for its partner: the one that posts it, or for a
/// partitioned send the last that marks a partition.
CallId ready_call(const Rank& rank, OpId op);

/// The dependency of `call` that is due to `op`, which it completes or awaits.
[[gnu::always_inline]] inline std::optional<Edge> edge_of(const Trace& trace, const Rank& rank, const Op& op,
                                                          CallId call) {
  const OpRef partner = Trace::partner(rank, op);
  if (!partner.exists()) return std::nullopt;
  const Envelope& envelope = rank.envelope(op);
  const auto kind = kind_of_wait(envelope.kind);
  if (!kind) return std::nullopt;
  const Release release{partner.rank, envelope.is(Envelope::partitioned)
                                          ? ready_call(trace.ranks[partner.rank], partner.op)
                                          : trace.op(partner).post};
  const Time time = trace.time_of(release);
  // A send that was over before its receive was posted had been buffered.
  if (kind == WaitKind::late_receiver && op.done.exists() && time >= rank.calls[op.done].leave)
    return std::nullopt;
  return Edge{{call, *kind, release}, time, op.id};
}

/// The dependencies that do not come from completing an operation, in the order of their calls. A run of
/// polls has only the latest of each kind, on each of its rows.
class OtherEdges {
 public:
  OtherEdges(const Trace& trace, const Rank& rank)
      : trace_(trace), rank_(rank), await_(rank.awaits.begin()), stored_(rank.dependencies.begin()) {}

  /// The next few of those whose calls lie before `end`. Empty once there are none.
  std::span<const Edge> next_before(CallId end);

 private:
  struct Standing {
    Edge edge;
    CallId until;

    bool operator<(const Standing& other) const { return other.edge.is_later_than(edge); }
  };

  void add_of_call(CallId call);

  const Trace& trace_;
  const Rank& rank_;
  const Await* await_;
  const Dependency* stored_;
  std::vector<Edge> edges_;
  /// What several runs await, by kind; the next of those runs; and the last.
  std::array<std::priority_queue<Standing>, wait_kind_count> standing_;
  CallId next_run_, last_run_{0};
};

/// Calls `use(edge)` for each dependency of the rank's calls, roughly in their order. Now and then, and at
/// the end, it calls `passed(call)`: no dependency of a call before that one is still to come.
template <class Use, class Passed>
void for_each_dependency(const Trace& trace, const Rank& rank, const Use& use, const Passed& passed) {
  OtherEdges others(trace, rank);
  const auto pass = [&](CallId call) {
    for (auto edges = others.next_before(call); !edges.empty(); edges = others.next_before(call))
      for (const Edge& edge : edges) use(edge);
    passed(call);
  };
  // With several threads, an operation may be completed by a call in an earlier row.
  const size_t stride = rank.threads.size() > 1 ? rank.ops.size() : 2048;
  for (size_t first = 0; first < rank.ops.size(); first += stride) {
    if (first > 0) pass(rank.ops[first].post);
    for (const Op& op : rank.ops.scan(first, first + stride))
      if (op.done.exists())
        if (const auto edge = edge_of(trace, rank, op, op.done)) use(*edge);
  }
  pass(CallId());
}

/// A moment at which a collective held all the ranks of a group.
struct Gathering {
  Time time;
  uint32_t group;  ///< in `Trace::groups`
};

/// Those that the thread took part in, in order of time.
Column<Gathering> gatherings_of(const Trace& trace, const Rank& rank, const Thread& thread);

}  // namespace rankscope
