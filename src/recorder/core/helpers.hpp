// The recorder's own threads.
#pragma once

#include <atomic>
#include <cstdint>

namespace rankscope::recorder {

/// The thread blocks every signal, so that each still goes to the program. `work` must return soon after the
/// stage is no longer `recording`.
void start_helper(void (*work)());
constexpr const char* helper_name = "rankscope";

/// Waits briefly for them to end, since a checker such as valgrind takes a thread that is left for a leak.
void join_helpers();

/// Wakes the threads that wait for it. Safe in a signal handler.
class Bell {
 public:
  uint32_t rings() const { return rings_; }
  void ring();
  /// Returns once it has rung more than `heard` times, after `longest_ns`, or on a signal.
  void wait(uint32_t heard, long longest_ns);

 private:
  std::atomic<uint32_t> rings_ = 0;
};

}  // namespace rankscope::recorder
