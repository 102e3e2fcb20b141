// Turns a snapshot into a stack, by the unwind tables of the loaded code, so it needs no frame pointers.
#pragma once

#include "recorder/sampling/snapshot.hpp"

namespace rankscope::recorder {

/// Loads libunwind, if it is installed.
void open_unwinder();

/// Fills `addresses`, innermost first, each within an instruction, and gives the part that was filled.
/// Without libunwind that is the innermost alone.
std::span<uintptr_t> unwind_snapshot(const Snapshot& snapshot, std::span<uintptr_t> addresses);

}  // namespace rankscope::recorder
