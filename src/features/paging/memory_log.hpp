// A process's streams of faults and of large blocks, as they were logged.
#pragma once

#include "trace/logs/stream_decoder.hpp"
#include "trace/model/timed_rows.hpp"

namespace rankscope::paging {

struct LoggedFault {
  Interval interval;
  uint64_t thread, address, frame, flags, module;
};

struct LoggedMapping {
  Time time;
  uint64_t address, size;
  std::string name;
};

struct LoggedBlock {
  Time allocated;
  uint64_t address, size, frame;
  std::optional<Time> freed;
  std::string pointer;  ///< the symbol of a static variable that held its address, if one did
};

/// Each list is in order of time.
struct MemoryLog {
  std::vector<LoggedFault> faults;
  std::vector<LoggedMapping> mappings;
  std::vector<LoggedBlock> blocks;
  std::map<uint64_t, LoggedMapping> variables;  ///< by address
  std::optional<uint64_t> refusal;
  uint64_t unknown_records = 0;
};

MemoryLog read_memory_log(const logs::Process& process, const TickScale& scale);

/// A large block of the heap, from its allocation until it was freed.
struct HeapBlock {
  static constexpr uint16_t content = resources::first_derived_content + 12;

  uint64_t bytes = 0;
  LocationId line, called_from;
};

using HeapBlocks = resources::TimedRows<HeapBlock>;

}  // namespace rankscope::paging
