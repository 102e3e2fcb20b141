// The calling thread's stack of return addresses.
#pragma once

#include <span>

namespace rankscope::recorder {

/// Fills `frames`, innermost first, and gives the part that was filled. It begins inside the recorder.
std::span<void*> unwind(std::span<void*> frames);

}  // namespace rankscope::recorder
