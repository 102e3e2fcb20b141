// The program's threads that have made no MPI call. One of them may yet make the call for which the job is
// waiting, so `hang` must know whether any is still able to.
#pragma once

namespace rankscope::recorder::threads {

/// Says whether the calling thread is one. All are, until they say otherwise.
void set_other_thread(bool is_one);

/// For the helper thread, at each beat.
void watch_other_threads(bool is_flush);

}  // namespace rankscope::recorder::threads
