// Ways of doing I/O that cost a run much. docs/io.md gives the definitions.
#pragma once

#include "engine/time/io_pieces.hpp"
#include "features/common/command.hpp"

namespace rankscope::io {

/// Is it a finding that I/O takes long, with no fault to explain it?
enum class PlainCost : uint8_t { left_out, included };

/// Costliest first. Where I/O takes little time, this costs one pass over the I/O calls.
std::vector<Finding> find_io_faults(const Run& run, Scope scope, PlainCost cost = PlainCost::left_out);

}  // namespace rankscope::io
