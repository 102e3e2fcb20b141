#include "recorder/sampling/timer_source.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "recorder/core/clock.hpp"
#include "recorder/core/python_stack.hpp"
#include "recorder/core/signals.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {

/// The signal handler writes, and the helper thread reads.
struct TimerSource::Queue {
  struct Entry {
    Snapshot snapshot;
    std::array<uint8_t, snapshot_stack_size> stack;
    PythonStack python;
  };
  std::atomic<uint64_t> written = 0;
  std::atomic<uint64_t> read = 0;
  std::atomic<uint64_t> lost = 0;
  std::array<Entry, 16> entries;
};

namespace {

constexpr int sample_signal = SIGURG;

/// A timer's signal points into this, which tells it from those of the program's timers.
std::array<TimerSource::Queue*, 512> timer_queues;

bool is_from_timer(const siginfo_t& info) {
  const auto offset =
      reinterpret_cast<uintptr_t>(info.si_value.sival_ptr) - reinterpret_cast<uintptr_t>(timer_queues.data());
  return info.si_code == SI_TIMER && offset < sizeof timer_queues;
}

void on_timer(const siginfo_t& info, [[maybe_unused]] void* context) {
  const KeepErrno keep;
  auto& queue = **static_cast<TimerSource::Queue**>(info.si_value.sival_ptr);
  if (queue.written - queue.read == queue.entries.size()) {
    ++queue.lost;
    return;
  }
  auto& [snapshot, stack, python] = queue.entries[queue.written % queue.entries.size()];
  snapshot.monotonic = nanoseconds(CLOCK_MONOTONIC);
#ifdef __x86_64__
  const auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  snapshot.instruction = registers[REG_RIP];
  snapshot.stack_pointer = registers[REG_RSP];
  snapshot.frame_pointer = registers[REG_RBP];
#endif
  snapshot.stack = std::span(stack).first(read_memory(snapshot.stack_pointer, stack));
  capture_python_stack(python);
  snapshot.python = &python;
  queue.lost += info.si_overrun;
  ++queue.written;
}

bool kernel_defers_timers() {
  utsname system{};
  uname(&system);
  char* rest = nullptr;
  const long major = std::strtol(system.release, &rest, 10);
  const long minor = *rest == '.' ? std::strtol(rest + 1, nullptr, 10) : 0;
  return std::strcmp(system.machine, "x86_64") == 0 && (major > 5 || (major == 5 && minor >= 10));
}

/// Of its time outside the kernel, which is what perf's samples stand for too. It moves only at the kernel's
/// ticks, and so loses time on a crowded machine.
clockid_t user_clock_of(int thread) {
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 5);
}

constexpr SignalUser timer_user{is_from_timer, on_timer};

/// Such a thread would give no samples, and might read the signal from a signalfd.
bool blocks_signal(int thread) {
  std::array<char, 4096> text{};
  std::snprintf(text.data(), text.size(), "/proc/self/task/%d/status", thread);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return true;
  const bool has_text = read(file, text.data(), text.size() - 1) > 0;
  close(file);
  const char* line = has_text ? std::strstr(text.data(), "SigBlk:") : nullptr;
  return line == nullptr ||
         (std::strtoull(line + std::strlen("SigBlk:"), nullptr, 16) >> (sample_signal - 1) & 1) != 0;
}

}  // namespace

clockid_t cpu_clock_of(int thread) { return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 6); }

bool TimerSource::start(int thread, uint64_t period_ns) {
  if (!kernel_defers_timers() || blocks_signal(thread) || !borrow_signal(sample_signal, timer_user))
    return false;
  Queue** slot = std::ranges::find(timer_queues, nullptr);
  void* memory = slot != timer_queues.end() ? std::malloc(sizeof(Queue)) : nullptr;
  if (memory == nullptr) return false;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal;
  event.sigev_value.sival_ptr = static_cast<void*>(slot);
  event._sigev_un._tid = thread;
  if (timer_create(runs_python() ? user_clock_of(thread) : cpu_clock_of(thread), &event, &timer_) != 0) {
    std::free(memory);
    return false;
  }
  queue_ = *slot = new (memory) Queue;
  const timespec period{static_cast<time_t>(period_ns / 1'000'000'000),
                        static_cast<long>(period_ns % 1'000'000'000)};
  const itimerspec schedule{period, period};
  timer_settime(timer_, 0, &schedule, nullptr);
  return true;
}

void TimerSource::stop() {
  if (!is_started()) return;
  timer_delete(timer_);
  *std::ranges::find(timer_queues, queue_) = nullptr;
  std::free(queue_);
  queue_ = nullptr;
}

uint64_t TimerSource::drain(int thread, SnapshotSink sink) {
  if (!is_started()) return 0;
  if (const itimerspec never{}; !holds_signal(sample_signal)) timer_settime(timer_, 0, &never, nullptr);
  for (; queue_->read < queue_->written; ++queue_->read)
    sink(thread, queue_->entries[queue_->read % queue_->entries.size()].snapshot);
  return queue_->lost.exchange(0);
}

}  // namespace rankscope::recorder
