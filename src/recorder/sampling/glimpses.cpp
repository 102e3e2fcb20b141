#include "recorder/sampling/glimpses.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "recorder/core/clock.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/old_glibc.hpp"

namespace rankscope::recorder {
namespace {

/// Enough for the frames of the C library and their caller.
constexpr size_t stack_size = 4096;

/// "running", or a system call's number and six arguments, and then the stack and instruction pointers.
Line read_state(int file) {
  Line line{};
  if (pread(file, line.data(), line.size() - 1, 0) <= 0) line[0] = 0;
  return line;
}

}  // namespace

void Glimpses::start() {
  thread_ = gettid();
  state_file_ = out_of_the_way(open("/proc/thread-self/syscall", O_RDONLY | O_CLOEXEC));
  constexpr uint64_t faults_between = 509;  // a prime, which no loop's pattern of faults divides
  faults_.start(thread_, software_event(PERF_COUNT_SW_PAGE_FAULTS, faults_between), stack_size,
                4 * stack_size);
}

void Glimpses::look(SnapshotSink asleep, SnapshotSink faulting) {
  faults_.drain(thread_, faulting);
  const Line state = read_state(state_file_);
  const char* last = std::strrchr(state.data(), ' ');
  if (last == nullptr) return;
  const auto* before = static_cast<const char*>(memrchr(state.data(), ' ', last - state.data()));
  if (before == nullptr) return;
  Snapshot snapshot{.monotonic = nanoseconds(CLOCK_MONOTONIC),
                    .instruction = std::strtoull(last, nullptr, 16) - 1,
                    .stack_pointer = std::strtoull(before, nullptr, 16)};
  std::array<uint8_t, stack_size> stack;
  snapshot.stack = std::span(stack).first(read_memory(snapshot.stack_pointer, stack));
  // It may have woken meanwhile.
  if (read_state(state_file_) == state) asleep(thread_, snapshot);
}

}  // namespace rankscope::recorder
