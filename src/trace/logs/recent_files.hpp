// The files in which a process went on once the start of its run had filled its log; see `record --max-size`.
#pragma once

#include "trace/logs/streams.hpp"

namespace rankscope::logs {

/// Adds them to the streams of the log, and gives their size. The process may still be replacing them.
uint64_t add_recent_files(ProcessLog& process);

}  // namespace rankscope::logs
