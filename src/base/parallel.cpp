#include "base/parallel.hpp"

#include <tbb/parallel_for.h>

#include <future>

#include "base/team.hpp"

namespace rankscope {
namespace {

#ifdef __SANITIZE_THREAD__
/// ThreadSanitizer cannot see how a oneTBB that was built without it orders its tasks.
void spread(size_t count, const std::function<void(size_t)>& work) {
  const auto every_other = [&](size_t first) {
    for (size_t index = first; index < count; index += 2) work(index);
  };
  auto other = std::async(std::launch::async, every_other, 1);
  every_other(0);
  other.get();
}
#else
void spread(size_t count, const std::function<void(size_t)>& work) {
  tbb::parallel_for(size_t{0}, count, work);
}
#endif

}  // namespace

void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work) {
  const team::Alone alone;
  if (count == 1)
    work(0);
  else
    spread(count, work);
}

}  // namespace rankscope
