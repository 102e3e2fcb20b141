// One of a thread's hardware breakpoints, through perf_event_open. It changes no byte of the program.
#pragma once

#include <cstdint>

namespace rankscope::recorder::probes {

class DebugRegister {
 public:
  enum class On : uint8_t { nothing, execution, access };

  /// Takes a register of `thread`, which gets `signal` at each trap. False, with errno set, if it cannot.
  bool open(int thread, int signal);
  void set(On on, uintptr_t address);
  /// Any thread may call these three.
  void disable() const;
  uint64_t traps() const;
  void close();

  int descriptor() const { return descriptor_; }

 private:
  bool is_still_ours() const;

  int descriptor_ = -1;
  uint64_t id_ = 0;
  On on_ = On::nothing;
  uintptr_t address_ = 0;
};

}  // namespace rankscope::recorder::probes
