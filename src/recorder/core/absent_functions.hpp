// A program may test for a function by a weak symbol, or by `dlsym`, and do without it if it is missing. It
// must not then find a wrapper that has nothing to call.
#pragma once

namespace rankscope::recorder {

/// Makes such tests come out as in an unrecorded run, in what is loaded now and, once there is an MPI, in
/// what is loaded later.
void hide_absent_functions();

}  // namespace rankscope::recorder
