// What a trap costs outside its handler: the way through the kernel, and back. Each thread measures it again
// and again, with traps in functions that do nothing.
#pragma once

#include "recorder/probes/debug_register.hpp"
#include "recorder/probes/meter.hpp"

namespace rankscope::recorder::probes {

class Transits {
 public:
  /// Of a trap at an instruction, or of one at a function's return.
  const Transit& of(bool is_return) const { return usual_[is_return ? 1 : 0]; }

  /// Counts a trap, and says whether it is time to `measure`.
  bool is_due();
  /// From a trap's handler. It leaves the register set to something else.
  void measure(DebugRegister& borrowed);

  /// While that goes on, the traps of that register belong here.
  bool takes(int descriptor) const { return borrowed_ != nullptr && borrowed_->descriptor() == descriptor; }
  void on_trap(uintptr_t stack);

 private:
  static constexpr size_t kept = 15;

  void settle();

  DebugRegister* volatile borrowed_ = nullptr;
  uint64_t traps_ = 0;
  size_t rounds_ = 0;
  volatile int stage_ = 0;
  Stamp left_;
  std::array<std::array<Stamp, kept>, 2> latest_{};
  std::array<Transit, 2> usual_{};
};

}  // namespace rankscope::recorder::probes
