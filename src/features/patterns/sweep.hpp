// Gives the items to instances. sweep.cpp takes variants of equal weight through the trace together. Where
// that leaves messages, mending.cpp reads them as trips, and breaks.cpp judges those that are not whole.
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

/// The free messages that a rank sends from a line, to ranks that get no more than `most` of them.
std::vector<uint32_t> find_strays(const Claims& claims, CommId communicator, int source, uint32_t line,
                                  size_t most);

/// Makes one misdirected message of a missing one, and of an extra or stray one that the same rank and line
/// sent meanwhile. Only for the breaks from `first` on.
void pair_up(Claims& claims, size_t first);

/// On an irregular line a trip has nothing to differ from, so its breaks are withdrawn; a `Placed` from
/// `chosen` on is then given up whole, to be sought again. On the other lines, a stray message is extra.
void settle_breaks(Claims& claims, size_t chosen);

using Contenders = std::vector<std::unique_ptr<Contender>>;

/// Earlier contenders win ties. Unless it `is_last`, chance finds are given up. The contenders remain only if
/// one may need another turn. True if the lines of the instances have messages left on the same channels.
bool sweep(Claims& claims, Contenders& contenders, Breaks breaks, bool is_last);

}  // namespace rankscope::patterns
