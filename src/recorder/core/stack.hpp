// The calling thread's stack of return addresses.
#pragma once

#include <cstddef>
#include <span>

namespace rankscope::recorder {

/// Fills `frames`, innermost first, and gives the part that was filled. It begins inside the recorder.
std::span<void*> unwind(std::span<void*> frames);

struct ReturnSlot {
  void* const* place;  ///< on the stack
  void* value;
};

/// Loads what `find_return_slots` needs, when the recording begins.
void prepare_return_slots();

/// Fills `slots` from that of `first` outwards, and gives how many. Much slower than `unwind`.
size_t find_return_slots(void* first, std::span<ReturnSlot> slots);

}  // namespace rankscope::recorder
