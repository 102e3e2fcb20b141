// What EZTrace leaves out of its archives.
#pragma once

#include "trace/link/link.hpp"

namespace rankscope::otf2 {

/// Says what the trace lacks. Gives, for `link_ranks`, gaps that keep receives unmatched wherever operations
/// without a record may have shifted their order.
std::vector<std::vector<Skipped>> allow_for_eztrace(Trace& trace);

}  // namespace rankscope::otf2
