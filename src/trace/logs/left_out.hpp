// What the user told the recorder to leave out.
#pragma once

#include "trace/logs/recording.hpp"
#include "trace/model/trace.hpp"

namespace rankscope {

/// Adds the rows of `unseen` and the warnings for pauses, --only and --no-io.
void note_what_was_left_out(Trace& trace, const logs::Job& job);

/// The same for what the recorder could not follow: unknown functions, plug-ins and other jobs.
void note_unrecorded_mpi(Trace& trace, const logs::Job& job);

}  // namespace rankscope
