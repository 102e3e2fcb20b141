// Checks what analyses take for granted: that every id names a row, and that rows are in their order.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope::saved {

/// Throws, naming `name`, the rank and the rule that is broken.
void validate(const std::string& name, const Trace& trace);

}  // namespace rankscope::saved
