// Where in its Python code a program called mpi4py.
#pragma once

#include <cstdint>

namespace rankscope::recorder {

/// The calling thread's innermost Python frame, with `callers` below all of its callers; 0 if it has none.
/// It holds the interpreter's lock for a moment, as mpi4py itself does before and after every call.
uint32_t python_frame(bool callers);

}  // namespace rankscope::recorder
