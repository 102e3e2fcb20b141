// The recorder's clock. Logs hold raw ticks, and readings that tie them to the system's clocks.
#pragma once

#include <cstdint>
#include <ctime>

#ifdef __x86_64__
#include <x86gprintrin.h>
#endif

namespace rankscope::recorder {

inline bool ticks_are_cycles = false;

inline uint64_t nanoseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

inline uint64_t ticks() {
#ifdef __x86_64__
  if (ticks_are_cycles) [[likely]]
    return __rdtsc();
#endif
  return nanoseconds(CLOCK_MONOTONIC);
}

struct ClockReading {
  uint64_t ticks;
  uint64_t monotonic;
  uint64_t realtime;
};

/// Uses the time-stamp counter where the kernel trusts it, and measures its rate roughly.
void choose_clock();

ClockReading read_clocks();

/// Good to about 1%; for thresholds only.
uint64_t ticks_in(uint64_t nanoseconds);

}  // namespace rankscope::recorder
