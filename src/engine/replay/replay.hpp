// Replays a trace on a machine: a deterministic discrete-event simulation. Computation is kept, and the time
// of communication comes from the machine alone. docs/architecture.md gives the rules.
#pragma once

#include "engine/engine.hpp"
#include "engine/replay/machine.hpp"

namespace rankscope::simulation {

/// Computation within a part of the recorded time takes `factor` times as long.
struct Scaling {
  Interval interval;
  double factor = 1;
};

struct Changes {
  /// Rows that are sorted and disjoint: none, one for all threads of each rank, or one for each thread.
  std::vector<std::vector<Scaling>> scalings;
  /// Those of them that only take out time without a core. They hold in calls that keep their time, too.
  std::vector<std::vector<Scaling>> on_core;
  double recorder_cost = 0;  ///< in nanoseconds; taken off the computation before each MPI call
  /// The machine of the recording, if the replay is on that one or on a changed one. One-sided calls then
  /// keep their recorded time, but for the difference between the two machines' costs.
  std::optional<Machine> recorded_on;
  LocationId free_lock;      ///< the locks that are taken there cost nothing
  bool free_files = false;   ///< MPI-IO costs nothing
  bool keeps_times = false;  ///< fills `Outcome::calls`
};

/// Modulo their number, this is the thread's row of scalings.
inline size_t row_of_thread(const Trace& trace, size_t rank, size_t thread) {
  return thread * trace.ranks.size() + rank;
}

/// Where a thread could go no further.
struct Stop {
  enum class Reason : uint8_t {
    never_returned,  ///< in the recording
    blocked,         ///< in the simulation: its partner stopped, or they wait for each other
  };

  Reason reason{};
  int rank = 0;
  CallId call;
  Time time = 0;  ///< simulated, at which it entered the call
};

struct Outcome {
  Time start = 0;          ///< the earliest exit of MPI_Init, which stays where it was, or else 0
  std::vector<Time> ends;  ///< each rank's entry of MPI_Finalize, or its end or stop
  std::vector<Stop> stops;
  int64_t messages = 0;
  int64_t unmatched = 0;  ///< operations that went on without their partner, which the trace lacks
  Time kept_in_mpi = 0;   ///< summed over ranks: file access and local calls, which keep their recorded time
  /// For each rank and call, its simulated interval. It is {-1, -1} for a call that is not simulated itself
  /// (a region, a call within MPI or on a device), and for those past a stop.
  std::vector<std::vector<Interval>> calls;

  /// The same span as that of the efficiencies.
  Time span() const;
};

/// A replay on the ideal network, of which only the length is wanted.
struct IdealRun {
  int64_t eager_limit = INT64_MAX;
  bool free_files = false;

  Machine machine() const {
    return {.within_node{.eager_limit = eager_limit}, .between_nodes{.eager_limit = eager_limit}};
  }
};

struct IdealSpan {
  std::optional<Time> span;  ///< nothing if the replay stops early
  size_t stretches = 1;      ///< how many of them it was put together from
};

struct Script;

/// What all replays of one trace share, and a result of the engine. `run` may be called from several threads
/// at once.
class Replayer {
 public:
  explicit Replayer(const Trace& recorded);
  explicit Replayer(const Engine& engine) : Replayer(engine.trace) {}

  Outcome run(const Machine& machine, const Changes& changes = {}) const;
  /// Cuts the run into that many stretches of time at most, and shares them out. The span is exactly that of
  /// `run`. All processes of rankscope-mpi must call this together.
  IdealSpan run_in_stretches(IdealRun ideal, size_t most) const;

  const Trace& trace;

 private:
  std::shared_ptr<const Script> script_;
};

}  // namespace rankscope::simulation
