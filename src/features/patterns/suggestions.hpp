// Traffic that repeats and that no pattern explains, written as patterns.
#pragma once

#include "features/patterns/search.hpp"

namespace rankscope::patterns {

struct Suggestion {
  std::string name;
  std::vector<int> ranks;
  int64_t repeats = 0;
  int64_t messages = 0;  ///< in all repeats
  SiteId site;
  std::string source;
};

/// Most messages first.
std::vector<Suggestion> suggest_patterns(const EventGraph& graph, const Matches& matches);

}  // namespace rankscope::patterns
