// Finds the turns of a program's main loop from its repeating calls, in time linear in their number.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// For each rank, equally many intervals, each of which begins where the last one ends. Empty if nothing
/// repeats. A rank with no calls has none.
std::vector<std::vector<Interval>> find_main_loop(const Trace& trace);

/// The value below which that share of `values` lies. There must be at least one.
template <class Value>
Value quantile(std::vector<Value> values, double share) {
  const auto at = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace rankscope
