// Reads the messages of a variant's lines trip by trip, and names those that keep a trip from being whole.
#pragma once

#include "features/patterns/joining.hpp"

namespace rankscope::patterns {

/// Which breaks a search reports.
enum class Breaks : uint8_t {
  none,
  rare,      ///< a trip that differs from its many whole fellows
  expected,  ///< any trip that is close to the pattern
};

/// The contender's `Placed` whose slots have the lines of that model. It is made if need be.
uint32_t place(Claims& claims, Contender& one, const Positions& model);

/// Reads the lines of `model`, and keeps the trips if they explain more than the instances that they
/// displace. Those from `first_usable` on may be displaced.
bool mend(Claims& claims, Contender& one, const Positions& model, InstanceId first_usable, Breaks breaks);

/// Of variants with no whole instance, keeps the one whose broken trips explain the most.
void mend_nearest(Claims& claims, std::span<const std::unique_ptr<Contender>> contenders);

}  // namespace rankscope::patterns
