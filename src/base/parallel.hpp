// Work shared out over all cores.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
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

/// Work that is done once, though it may be parallel itself. Threads that come meanwhile help with it.
class Once {
 public:
  Once();
  /// If `work` throws, the next caller tries again.
  void run(const std::function<void()>& work);

 private:
  struct Flag;
  std::shared_ptr<Flag> flag_;
};

}  // namespace rankscope
