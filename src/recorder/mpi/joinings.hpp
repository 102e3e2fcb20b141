// The calls that join two groups which share no communicator. Each side writes what it knows of the meeting,
// and ingest finds the other side by that.
#pragma once

#include "recorder/mpi/communicators.hpp"

namespace rankscope::recorder {

/// For an intercommunicator that `call` has just made. The call began at `began`, by the wall clock.
void define_joining(const Invocation& call, const Communicator& made, uint64_t began);

/// After an MPI_Init that began then: defines the intercommunicator to the job that spawned this one, if any.
void define_parent(uint64_t began);

}  // namespace rankscope::recorder
