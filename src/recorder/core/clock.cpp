#include "recorder/core/clock.hpp"

#include <cstring>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/files.hpp"

namespace rankscope::recorder {
namespace {

double ticks_per_nanosecond = 1;

bool kernel_trusts_cycles() {
#ifdef __x86_64__
  return std::strcmp(kernel_clock_source().data(), "tsc") == 0;
#else
  return false;
#endif
}

}  // namespace

void choose_clock() {
  const char* wanted = format::first_variable({format::clock_variable});
  ticks_are_cycles = std::strcmp(wanted, "monotonic") != 0 && kernel_trusts_cycles();
  if (!ticks_are_cycles) return;
  const ClockReading first = read_clocks();
  const timespec pause{0, 20'000};
  nanosleep(&pause, nullptr);
  const ClockReading last = read_clocks();
  if (last.monotonic > first.monotonic)
    ticks_per_nanosecond =
        static_cast<double>(last.ticks - first.ticks) / static_cast<double>(last.monotonic - first.monotonic);
}

ClockReading read_clocks() {
  // The quickest of a few tries is the one that was not interrupted.
  ClockReading best{};
  uint64_t shortest = UINT64_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const uint64_t before = ticks();
    const uint64_t monotonic = nanoseconds(CLOCK_MONOTONIC);
    const uint64_t taken = ticks() - before;
    if (taken >= shortest) continue;
    shortest = taken;
    best = {ticks_are_cycles ? before + taken / 2 : monotonic, monotonic, nanoseconds(CLOCK_REALTIME)};
  }
  return best;
}

uint64_t ticks_in(uint64_t nanoseconds) {
  return static_cast<uint64_t>(static_cast<double>(nanoseconds) * ticks_per_nanosecond);
}

}  // namespace rankscope::recorder
