// The time for which one thread was ready to run, but had no core. Sleep is no part of it.
//
// Asking the kernel costs a system call, so a reading is due only now and then: every 10 µs while the thread
// keeps losing its core, and every 320 µs while it does not. A loss that matters is longer than that, so the
// first event after it finds a reading due.
#pragma once

#include <cstdint>

namespace rankscope::recorder {

class CoreClock {
 public:
  /// On the thread that it is to watch.
  void start();

  bool is_due(uint64_t ticks) const { return __builtin_expect(static_cast<long>(ticks >= due_), 0) != 0; }

  /// The nanoseconds lost since the last reading.
  [[gnu::noinline]] uint64_t read();

  /// The same, until `now`, which it moves to after the reading. The kernel likes to take the core just then.
  [[gnu::noinline]] uint64_t read_until(uint64_t& now);

 private:
  uint64_t due_ = UINT64_MAX;
  uint64_t period_ns_ = 0;
  uint64_t wall_ = 0, cpu_ = 0;
  uint64_t counted_ = 0;  ///< of the kernel's total
};

}  // namespace rankscope::recorder
