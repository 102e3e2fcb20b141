// Which streams of a process belong to which of the rank's threads.
#pragma once

#include "trace/logs/recording.hpp"

namespace rankscope {

struct ThreadStreams {
  std::optional<uint32_t> calls, constructs;
};

/// In the order of the rank's threads: the main thread's first.
std::vector<ThreadStreams> thread_streams(const logs::Process& process);

}  // namespace rankscope
