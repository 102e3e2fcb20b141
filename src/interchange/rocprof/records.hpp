// The records of one file of rocprofv3's, with their numbers resolved. Of what it says about the machine and
// the user's environment, only the host's name is read.
#pragma once

#include "interchange/common/draft.hpp"

namespace rankscope::rocprof {

enum class Domain : uint8_t {
  runtime,  ///< HIP and HSA
  rccl,
  range,       ///< of ROCTx, pushed and popped
  free_range,  ///< started and stopped, so it need not nest
  kernel,
  copy,
};

struct Record {
  Domain domain{};
  Interval interval;  ///< since its host was booted
  SiteId site;
  int64_t thread = 0, correlation = 0;
  int gpu = 0;
  std::optional<int64_t> stream, queue;  ///< ROCm 6 gives only the queues of kernels
};

struct Process {
  Path file;
  std::string host;
  uint64_t pid = 0;
  Interval life;
  std::vector<Record> records;  ///< not empty
};

std::vector<Process> read_processes(const Path& path, Draft& draft);

}  // namespace rankscope::rocprof
