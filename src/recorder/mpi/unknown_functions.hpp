// A library may have functions that the table lacks: its own extensions, or those of a later MPI. Nothing can
// be read from their arguments, but each call is timed, and the log says that more happened than it shows.
#pragma once

#include <span>

namespace rankscope::recorder {

/// Those of format/mpi_local_calls.txt, from the underscore on.
std::span<const char* const> local_patterns();

/// What to call in place of `target`, which is the library's function `name` and has no wrapper. That is
/// `target` itself if the function is a local one.
void* stand_in_for_unknown(const char* name, void* target);

}  // namespace rankscope::recorder
