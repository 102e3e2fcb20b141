// A search that costs the logarithm of the distance from a guess.
#pragma once

#include <algorithm>
#include <cstddef>

namespace rankscope {

/// The first index in [0, size) at which `is_after` holds, searching outwards from `hint`.
template <class Test>
size_t gallop(size_t size, size_t hint, const Test& is_after) {
  size_t low = std::min(hint, size);
  size_t high = low;
  for (size_t step = 1; low > 0 && is_after(low - 1); step *= 2) {
    high = low - 1;
    low -= std::min(step, low);
  }
  for (size_t step = 1; high < size && !is_after(high); step *= 2) {
    low = high + 1;
    high = std::min(size, high + step);
  }
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (is_after(middle))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

}  // namespace rankscope
