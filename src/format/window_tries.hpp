// The recorder and the analyses must agree on what counts as reading a window in a loop.
#pragma once

namespace rankscope::format {

/// Calls of MPI_Win_sync or MPI_Compare_and_swap in a row. Fewer may well be updates of different places.
constexpr int fewest_window_tries = 16;

}  // namespace rankscope::format
