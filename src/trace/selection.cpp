#include "trace/selection.hpp"

#include <numeric>

namespace rankscope {

Selection::Selection(const Trace& trace) : ranks_(trace.ranks.size()) {
  std::iota(ranks_.begin(), ranks_.end(), 0);
}

}  // namespace rankscope
