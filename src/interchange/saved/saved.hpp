// A whole trace in one file of our own, as `replay --save` writes it. docs/trace-format.md gives the layout.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

InputFormat saved_input();

/// Replaces any file of that name, whole or not at all.
void write_saved(const Trace& trace, const Path& path);

/// Throws, naming `name`, unless the bytes are intact and describe a trace that every analysis can take.
Trace parse_saved(const std::string& name, std::span<const uint8_t> bytes);

/// A copy that may be changed. Its collectives have no blockers yet.
Trace saved_copy(const Trace& trace);

}  // namespace rankscope
