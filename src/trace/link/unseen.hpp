// Calls that can wait for another rank, in a trace that does not say for whom.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// Adds a row of `Trace::unseen`, and a warning, for each kind of them.
void note_unseen_waits(Trace& trace);

}  // namespace rankscope
