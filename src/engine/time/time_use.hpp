// Where every second of every working thread went. docs/analyses.md defines the categories.
#pragma once

#include <numeric>

#include "engine/engine.hpp"

namespace rankscope {

enum class Spent : uint8_t {
  computation,
  kernel,
  io,
  asleep,
  descheduled,
  waiting,
  mpi,
  thread_runtime,
  device_runtime,
  idle,
  unrecorded
};
inline constexpr std::array use_names = {"computation",    "kernel",  "io",        "asleep",
                                         "descheduled",    "waiting", "mpi",       "thread_runtime",
                                         "device_runtime", "idle",    "unrecorded"};

struct TimeByUse {
  std::array<Time, use_names.size()> times{};
  bool has_counters =
      false;  ///< without them, `computation` also holds the kernel, sleep and time without a core

  Time& operator[](Spent use) { return times[static_cast<size_t>(use)]; }
  Time operator[](Spent use) const { return times[static_cast<size_t>(use)]; }
  Time all() const { return std::accumulate(times.begin(), times.end(), Time{0}); }
};

/// A result of the engine, for the selected part of the measured span.
struct TimeUse {
  TimeUse(const Engine& engine, const Selection& selection);

  std::vector<TimeByUse> ranks;  ///< as in the selection
  TimeByUse total;

  /// False if the trace cannot tell it from the rest.
  bool knows(Spent use) const;

 private:
  bool hides_time_ = false;
  bool hides_io_ = false;
  bool uses_device_ = false;
};

}  // namespace rankscope
