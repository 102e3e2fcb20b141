// Ties the threads of one rank together: who waited for whom, and which of them do the program's work.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// What a reader knows about a rank's calls of thread runtimes.
struct ThreadLinks {
  /// `call` is in a barrier with the others that have this object, and that overlap it.
  struct Arrival {
    uint64_t object = 0;
    CallId call;
  };
  /// `call` waited for the first fork, release or end that `thread` has at `time` or later.
  struct Handover {
    CallId call;
    uint32_t thread = 0;
    Time time = 0;
  };

  Column<Arrival> arrivals;
  Column<Handover> handovers;
};

/// Adds to the dependencies of rank `number`, whose calls must be whole.
void link_threads(const Trace& trace, int number, Rank& rank, ThreadLinks links);

/// Sets `Thread::seat`. `works` is by thread.
void assign_seats(const Trace& trace, Rank& rank, const std::vector<bool>& works);

}  // namespace rankscope
