// Wrong use of the mesh API. A step keeps the first sentence of each kind, and counts the rest.
#pragma once

#include "recorder/mesh/records.hpp"

namespace rankscope::recorder::mesh {

/// From any thread. Each literal `format` is a kind.
[[gnu::format(printf, 1, 2), gnu::cold]] void misuse(const char* format, ...);

void write_misuses(Bytes& out);

}  // namespace rankscope::recorder::mesh
