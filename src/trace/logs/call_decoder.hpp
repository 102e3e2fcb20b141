// Turns one process's streams of calls into a rank's columns. The bytes are untrusted.
#pragma once

#include "base/progress.hpp"
#include "trace/link/link.hpp"
#include "trace/logs/code_names.hpp"
#include "trace/logs/communicator_names.hpp"
#include "trace/logs/recording.hpp"

namespace rankscope {

/// From a clock's ticks to nanoseconds.
struct TickScale {
  uint64_t first_tick = 0;
  Time first_time = 0;
  double nanoseconds_per_tick = 1;

  Time duration(double ticks) const {
    constexpr double longest = 1e17;  // three years; keeps every sum of a few times in range
    return static_cast<Time>(std::clamp(ticks * nanoseconds_per_tick, -longest, longest));
  }
  Time time(uint64_t ticks) const {
    return first_time + duration(static_cast<double>(static_cast<int64_t>(ticks - first_tick)));
  }
};

/// What a process's own numbers mean in the trace.
struct ProcessNames {
  int rank = 0;
  TickScale scale;
  CodeNames code;
  LocalCommunicators communicators;
  bool wants_paths = false;
};

struct PhaseMark {
  Time time;
  uint64_t name;
  uint32_t thread;
  bool begins;
};

struct Decoded {
  std::vector<PhaseMark> marks;
  std::vector<Skipped> skipped;
  /// If they are wanted, by call of the main thread: the process's own number of its site plus one, or else
  /// 0.
  Column<uint32_t> paths;
  uint64_t calls = 0;
  uint64_t unknown_records = 0;
  bool lost_count_of_messages = false;  ///< in a gap, so that those after it cannot be matched
  bool malformed = false;               ///< some stream could not be read to its end
};

Decoded decode_calls(Trace& trace, const logs::Process& process, const ProcessNames& names,
                     Progress& progress);

/// The last sign of life in the log.
Time last_seen(const logs::Process& process, const TickScale& scale);

}  // namespace rankscope
