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
#include "recorder/core/support.hpp"

namespace rankscope::recorder {

/// The signal handler writes, and the helper thread reads.
struct TimerSource::Queue {
  struct Entry {
    Snapshot snapshot;
    std::array<uint8_t, snapshot_stack_size> stack;
  };
  std::atomic<uint64_t> written = 0;
  std::atomic<uint64_t> read = 0;
  std::atomic<uint64_t> lost = 0;
  std::array<Entry, 16> entries;
};

namespace {

constexpr int sample_signal = SIGURG;

void on_timer(int /*signal*/, siginfo_t* info, [[maybe_unused]] void* context) {
  if (info->si_code != SI_TIMER) return;
  const KeepErrno keep;
  auto& queue = *static_cast<TimerSource::Queue*>(info->si_value.sival_ptr);
  if (queue.written - queue.read == queue.entries.size()) {
    ++queue.lost;
    return;
  }
  auto& [snapshot, stack] = queue.entries[queue.written % queue.entries.size()];
  snapshot.monotonic = nanoseconds(CLOCK_MONOTONIC);
#ifdef __x86_64__
  const auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  snapshot.instruction = registers[REG_RIP];
  snapshot.stack_pointer = registers[REG_RSP];
  snapshot.frame_pointer = registers[REG_RBP];
#endif
  snapshot.stack = std::span(stack).first(read_memory(snapshot.stack_pointer, stack));
  queue.lost += info->si_overrun;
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

bool handler_is_ours() {
  struct sigaction action{};
  return sigaction(sample_signal, nullptr, &action) == 0 && action.sa_sigaction == on_timer;
}

bool install_handler() {
  struct sigaction action{};
  if (sigaction(sample_signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL)
    return handler_is_ours();
  action.sa_sigaction = on_timer;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  return sigaction(sample_signal, &action, nullptr) == 0;
}

/// A signal that is kept pending would interrupt the ppoll or sigwait that lets it in.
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
  if (!kernel_defers_timers() || blocks_signal(thread) || !install_handler()) return false;
  void* memory = std::malloc(sizeof(Queue));
  if (memory == nullptr) return false;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal;
  event.sigev_value.sival_ptr = new (memory) Queue;
  event._sigev_un._tid = thread;
  if (timer_create(cpu_clock_of(thread), &event, &timer_) != 0) {
    std::free(memory);
    return false;
  }
  queue_ = static_cast<Queue*>(memory);
  const timespec period{static_cast<time_t>(period_ns / 1'000'000'000),
                        static_cast<long>(period_ns % 1'000'000'000)};
  const itimerspec schedule{period, period};
  timer_settime(timer_, 0, &schedule, nullptr);
  return true;
}

void TimerSource::stop() {
  if (is_started()) timer_delete(timer_);
  std::free(queue_);
  queue_ = nullptr;
}

uint64_t TimerSource::drain(int thread, SnapshotSink sink) {
  if (!is_started()) return 0;
  if (const itimerspec never{}; !handler_is_ours()) timer_settime(timer_, 0, &never, nullptr);
  for (; queue_->read < queue_->written; ++queue_->read)
    sink(thread, queue_->entries[queue_->read % queue_->entries.size()].snapshot);
  return queue_->lost.exchange(0);
}

}  // namespace rankscope::recorder
