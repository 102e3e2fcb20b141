#include "base/parallel.hpp"

#include <tbb/parallel_for.h>

#include "base/team.hpp"

namespace rankscope {

void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work) {
  const team::Alone alone;
  if (count == 1)
    work(0);
  else
    tbb::parallel_for(size_t{0}, count, work);
}

}  // namespace rankscope
