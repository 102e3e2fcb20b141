// Ways of doing I/O that cost a run much. docs/io.md gives the definitions.
#pragma once

#include "engine/time/io_pieces.hpp"
#include "features/common/command.hpp"

namespace rankscope::io {

/// Costliest first. Where I/O takes little time, this costs one pass over the I/O calls.
std::vector<Finding> find_io_faults(const Run& run, Scope scope);

}  // namespace rankscope::io
