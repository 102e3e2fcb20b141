// Where in its Python code a program called mpi4py.
#pragma once

#include <cstdint>

namespace rankscope::recorder {

/// The calling thread's innermost Python frame, below its callers; 0 if it has none. In a version that
/// python_stack.hpp does not know, it holds the interpreter's lock for a moment, as mpi4py does around every
/// call.
uint32_t python_frame();

}  // namespace rankscope::recorder
