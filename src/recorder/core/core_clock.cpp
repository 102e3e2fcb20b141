#include "recorder/core/core_clock.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "recorder/core/clock.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {
namespace {

constexpr uint64_t shortest_period_ns = 10'000, longest_period_ns = 320'000;
/// Two switches of the core take longer than this.
constexpr int64_t least_absence_ns = 1'500;

/// The second number in schedstat. Bare system calls are neither recorded nor points of cancellation.
uint64_t total_without_core() {
  const KeepErrno keep;
  const long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  std::array<char, 80> line{};
  syscall(SYS_read, file, line.data(), line.size() - 1);
  syscall(SYS_close, file);
  char* rest = nullptr;
  std::strtoull(line.data(), &rest, 10);
  return std::strtoull(rest, nullptr, 10);
}

}  // namespace

void CoreClock::start() {
  counted_ = total_without_core();
  period_ns_ = shortest_period_ns;
  due_ = ticks() + ticks_in(period_ns_);
  wall_ = nanoseconds(CLOCK_MONOTONIC);
  cpu_ = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t CoreClock::read() {
  const uint64_t began = ticks();
  const uint64_t wall = nanoseconds(CLOCK_MONOTONIC);
  const uint64_t cpu = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  const auto absent = static_cast<int64_t>((wall - wall_) - (cpu - cpu_));
  wall_ = wall;
  cpu_ = cpu;
  uint64_t lost = 0;
  if (const uint64_t total = absent > least_absence_ns ? total_without_core() : 0; total > counted_) {
    lost = std::min<uint64_t>(total - counted_, absent);
    // What was lost during this very reading belongs to the next.
    counted_ = total - std::min(total - counted_ - lost, nanoseconds(CLOCK_MONOTONIC) - wall);
  }
  period_ns_ = lost > 0 ? shortest_period_ns : std::min(2 * period_ns_, longest_period_ns);
  due_ = began + ticks_in(period_ns_);
  return lost;
}

uint64_t CoreClock::read_until(uint64_t& now) {
  constexpr int most_readings = 4;
  uint64_t lost = 0;
  for (int reading = 0; reading < most_readings && is_due(now); ++reading) {
    lost += read();
    now = ticks();
  }
  return lost;
}

}  // namespace rankscope::recorder
