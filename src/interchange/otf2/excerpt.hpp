// Which operations an export keeps. Partners are matched by their order, so one whose partner lies outside
// the selection has to go too, or all later ones would meet the wrong partner.
#pragma once

#include "trace/model/selection.hpp"

namespace rankscope::otf2 {

struct Excerpt {
  std::vector<std::vector<bool>> keeps;  ///< by rank and operation
  uint64_t severed = 0;                  ///< operations that are selected, but not kept
};

Excerpt choose_operations(const Trace& trace, const Selection& selection);

}  // namespace rankscope::otf2
