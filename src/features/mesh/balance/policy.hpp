// When a program calls its balancer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rankscope::balance {

/// What a program knows before a step.
struct Hindsight {
  int64_t steps_since = 0;  ///< the last balancing
  double imbalance = 0;     ///< of the last step
  double loss = 0;          ///< seconds since then, beyond the imbalance that balancing left
  double cost = 0;          ///< seconds that the last balancing took
};

struct Policy {
  enum class Kind : uint8_t { never, every, imbalance, adaptive };

  Kind kind = Kind::never;
  int64_t period = 1;
  double threshold = 0;

  std::string name() const;
  bool is_due(const Hindsight& past) const;
};

/// "never", "every:5", "imbalance:0.1" (or 10%) or "adaptive".
Policy parse_policy(std::string_view text);

}  // namespace rankscope::balance
