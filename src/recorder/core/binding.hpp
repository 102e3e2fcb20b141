// The CPUs on which the process may run.
#pragma once

namespace rankscope::recorder {

/// Adds those of the calling thread, since a runtime may bind each thread to a core of its own.
void define_binding();

}  // namespace rankscope::recorder
