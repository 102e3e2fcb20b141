// Where each thread was when it was last seen.
#pragma once

#include <string>

#include "trace/model/selection.hpp"

namespace rankscope {

struct Position {
  enum class State : uint8_t {
    blocked,    ///< in an MPI call
    polling,    ///< in a run of failed polls
    computing,  ///< outside MPI
    gone,       ///< its rank finished, exited or crashed
    unknown,    ///< its record is cut off or missing
    held,       ///< in a call of a thread runtime
    idle,       ///< a thread of a team, between regions
  };

  int rank = 0;
  int thread = 0;
  State state = State::unknown;
  CallId call;  ///< that it is in, or last left
  Time since = 0;
  Time duration = 0;
  bool spins = false;         ///< polls with next to nothing in between
  std::vector<OpId> awaited;  ///< the operations that the call is waiting for

  /// Might it be the one to make the rank's next call of MPI?
  bool may_act = true;
  bool shows_progress = true;  ///< `since` is about MPI, or the run has none

  bool is_in_mpi() const { return state == State::blocked || state == State::polling; }
};

/// By rank and thread, with at least one for each rank. Threads that have ended are left out.
std::vector<Position> find_positions(const Trace& trace);

struct BlockedForGood {
  int rank = 0;
  SiteId site;
  Time time = 0;
};

/// The calls that never returned. No wait is defined for those whose partner never came.
std::vector<BlockedForGood> find_blocked_for_good(const Trace& trace, const Selection& selection);

struct OpenIo {
  SiteId site;
  uint32_t file = 0;  ///< in `Trace::files`
  Time since = 0;
};

/// The call on a file, outside MPI-IO, in which the thread was last seen.
std::optional<OpenIo> find_open_io(const Trace& trace, const Position& position);

}  // namespace rankscope
