// What the user told the recorder to leave out.
#pragma once

#include "trace/logs/definitions.hpp"
#include "trace/model/trace.hpp"

namespace rankscope {

/// Adds the rows of `unseen` and the warnings for pauses, --only and --no-io. `first` is of any one rank.
void note_what_was_left_out(Trace& trace, const logs::Definitions& first);

}  // namespace rankscope
