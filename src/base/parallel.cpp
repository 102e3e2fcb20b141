#include "base/parallel.hpp"

#include <tbb/collaborative_call_once.h>
#include <tbb/parallel_for.h>

#include <future>
#include <mutex>

#include "base/spmd.hpp"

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
using OnceFlag = std::once_flag;
void run_once(OnceFlag& flag, const std::function<void()>& work) { std::call_once(flag, work); }
#else
void spread(size_t count, const std::function<void(size_t)>& work) {
  tbb::parallel_for(size_t{0}, count, work);
}
using OnceFlag = tbb::collaborative_once_flag;
void run_once(OnceFlag& flag, const std::function<void()>& work) { tbb::collaborative_call_once(flag, work); }
#endif

}  // namespace

void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work) {
  const spmd::Alone alone;
  if (count == 1)
    work(0);
  else
    spread(count, work);
}

struct Once::Flag : OnceFlag {};

Once::Once() : flag_(std::make_shared<Flag>()) {}

void Once::run(const std::function<void()>& work) { run_once(*flag_, work); }

}  // namespace rankscope
