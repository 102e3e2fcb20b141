// A whole trace in a few lines.
#pragma once

#include "features/patterns/found.hpp"

namespace rankscope::patterns {

struct Outline {
  Table table;
  std::vector<std::string> lines;  ///< the same for people, cut short if need be
};

Outline make_outline(const Found& found);

}  // namespace rankscope::patterns
