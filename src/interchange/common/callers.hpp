// Profilers for GPUs give calls no place in the code, but the calls around them say where they are.
#pragma once

#include "interchange/common/draft.hpp"

namespace rankscope {

enum class Origin : uint8_t {
  other,
  annotation,  ///< a range that the program named
  python,      ///< a frame, named "FILE(LINE): FUNCTION" unless it is built in
  operation,   ///< one of PyTorch's operators
};

/// Gives each call the innermost Python frame of the user's around it, or else the innermost annotation; and
/// as its `through` the outermost operator within that. A kernel gets those of its launch, if that is a flow.
/// `origins` is by function, and may be short.
void name_callers(Draft& draft, const std::vector<Origin>& origins);

}  // namespace rankscope
