// The tree of all call stacks of this process. Each node is defined in the log once; 0 is the root.
#pragma once

#include <span>

#include "recorder/core/modules.hpp"

namespace rankscope::recorder {

uint32_t native_frame(uint32_t parent, CodeAddress place);

/// Defines it anew, whether or not it is known, and so needs no `malloc`.
uint32_t unshared_frame(uint32_t parent, CodeAddress place);

/// Of addresses, innermost first.
uint32_t frame_of_stack(std::span<const uintptr_t> stack, uint32_t parent = 0);

/// A frame of an interpreted language.
uint32_t source_frame(uint32_t parent, const char* file, const char* function, int line);

}  // namespace rankscope::recorder
