// What a recorded run did that the recorder cannot follow, and code that cannot be named.
#pragma once

#include "trace/logs/recording.hpp"
#include "trace/model/trace.hpp"
#include "trace/symbols/symbol_table.hpp"

namespace rankscope {

/// Adds the rows of `unseen` for threads, GPUs, child processes, counters, Python's frames and debug
/// information.
void note_blind_spots(Trace& trace, const logs::Job& job, const SymbolTable& symbols);

}  // namespace rankscope
