// What a request asks the search for: --file, --only, --expect and --gap.
#pragma once

#include "features/common/command.hpp"
#include "features/patterns/search.hpp"

namespace rankscope::patterns {

/// The options, and any `Matches` found with them, point into the library, so a plan stays where it is.
struct Plan {
  /// Needs no trace. Throws if a file or an option is faulty.
  explicit Plan(const Request& request);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  Library library;
  SearchOptions options;
};

/// "3-D halo exchange on a 4×4×2 grid".
std::string title_of(const Placed& placed);

/// "butterfly, halo1d".
std::string other_names(const Placed& placed);

std::vector<int> sorted_ranks(const Placed& placed);

}  // namespace rankscope::patterns
