// Work shared out over all cores.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace rankscope {

/// Calls `work` for 0 to count - 1, in any order. An exception from any of them is passed on.
void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work);

template <class Work>
auto map_in_parallel(size_t count, const Work& work) {
  std::vector<decltype(work(size_t{}))> results(count);
  for_each_in_parallel(count, [&](size_t index) { results[index] = work(index); });
  return results;
}

}  // namespace rankscope
