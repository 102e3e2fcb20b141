// OpenMP and pthreads in Extrae's traces. The states say when a thread did not run, and the events say why.
#pragma once

#include "interchange/paraver/records.hpp"

namespace rankscope::paraver {

/// False if the type is none of theirs.
bool add_thread_event(ThreadRecords& thread, Time time, int64_t type, int64_t value);

inline bool is_worker(int64_t number, const ThreadRecords& thread) {
  return number > 1 && !thread.track->is_device && !thread.running.empty();
}

/// Gives the threads a call wherever they neither run nor call MPI: of the construct that they are in, or for
/// a worker an idle one.
void mark_pauses(TaskRecords& task, Time end, Draft& draft);

/// Once the calls are built. False if no event says what the threads waited for.
bool link_pauses(const TaskRecords& task, int number, Draft& draft);

}  // namespace rankscope::paraver
