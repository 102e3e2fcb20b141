// Follows the process's use of memory, storage and cores.
#pragma once

#include <array>

#include "format/records.hpp"
#include "recorder/sampling/fault_source.hpp"

namespace rankscope::recorder {

class UsageCounters {
 public:
  using Sink = void (*)(format::Counter counter, uint64_t ticks, uint64_t value);

  void open();

  /// Gives `sink` the counters that have changed. One that had stood still is first given as it was at the
  /// last reading, so that a straight line between its values is always right.
  void read(uint64_t ticks, const UnseenFaults& unseen, Sink sink);

 private:
  struct Last {
    uint64_t value = 0;
    uint64_t written_at = 0;
  };

  uint64_t resident_bytes() const;

  int memory_file_ = -1;
  uint64_t read_at_ = 0;
  std::array<Last, static_cast<size_t>(format::Counter::lost_major_faults) + 1> last_;
};

}  // namespace rankscope::recorder
