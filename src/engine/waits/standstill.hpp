// Who waits for whom at the end of a trace. Wherever the trace leaves room for doubt, a thread counts as
// able to go on, so a deadlock that is found is a real one.
#pragma once

#include <map>

#include "engine/waits/positions.hpp"
#include "engine/waits/wait_graph.hpp"
#include "trace/model/collective_sequence.hpp"

namespace rankscope {

/// The first collective on a communicator in which its members disagree.
struct Mismatch {
  CommId communicator;
  size_t instance = 0;
  std::vector<std::vector<OpRef>> camps;  ///< members that agree with each other, by rank; largest first
};

/// What a thread is missing in an epoch of one-sided communication.
struct EpochWait {
  WaitKind kind{};
  int rank = 0;    ///< that has to act
  int target = 0;  ///< for a lock, the rank whose window it is on
  CallId locked;   ///< and the call in which `rank` took it
};

struct Standstill {
  explicit Standstill(const Trace& trace);

  const Trace& trace;
  std::vector<Position> positions;
  std::vector<WaitGraph::Node> nodes;  ///< of each position
  WaitGraph graph;
  WaitGraph::Node free = graph.add(WaitGraph::Needs::all, {});  ///< needs nothing
  /// The ranks on which a thread without MPI calls may yet act; and, if there are any, the graph for the case
  /// that none does.
  std::vector<int> with_other_threads;
  std::optional<WaitGraph> unaided;
  std::vector<CollectiveSequence> sequences;
  std::map<uint32_t, Mismatch> mismatches;               ///< by communicator; only where somebody is blocked
  std::vector<std::vector<OpRef>> unreceived;            ///< sends without a receive, by destination
  std::map<size_t, std::vector<EpochWait>> epoch_waits;  ///< by position

  std::optional<size_t> position_of(int rank, uint32_t thread) const;
  /// The ranks that a position waits for.
  std::vector<int> waits_for(size_t position) const;
  bool is_in(const Position& position, FunctionClass kind) const;
};

/// Would a receive or probe with that envelope, on any rank, accept this send?
bool accepts(const Envelope& receive, int sender, const Envelope& send);

/// Is it a partitioned send of which no partition has been marked ready?
bool is_unmarked(const Trace& trace, OpRef send);

}  // namespace rankscope
