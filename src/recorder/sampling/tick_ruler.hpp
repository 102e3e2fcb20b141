// Turns the kernel's times, which are of the monotonic clock, into the recorder's ticks.
#pragma once

#include <algorithm>

#include "recorder/core/clock.hpp"

namespace rankscope::recorder {

class TickRuler {
 public:
  void start() { first_ = last_ = read_clocks(); }
  /// It is most exact for times just before the last update.
  void update() { last_ = read_clocks(); }
  uint64_t now() const { return last_.ticks; }

  uint64_t ticks_at(uint64_t monotonic) const {
    const double rate = static_cast<double>(last_.ticks - first_.ticks) /
                        static_cast<double>(std::max<uint64_t>(1, last_.monotonic - first_.monotonic));
    const auto ago = static_cast<double>(static_cast<int64_t>(last_.monotonic - monotonic));
    return last_.ticks - static_cast<int64_t>(ago * rate);
  }

 private:
  ClockReading first_{}, last_{};
};

}  // namespace rankscope::recorder
