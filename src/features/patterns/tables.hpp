// The parts of the command's report.
#pragma once

#include "features/patterns/found.hpp"

namespace rankscope::patterns {

/// A row for each run, or for each instance. The table shares `found`.
Table instances_table(const std::shared_ptr<const Found>& found, bool each);

/// Adds the table, and the same for people as the summary.
void add_outline(const Found& found, Report& report);

/// Adds the table and, for each expectation that is not met, a finding and a failed check.
void check_expectations(const Found& found, const Request& request, Report& report);

/// Adds the table of breaks, and a finding for each of the first broken instances.
void add_breaks(const Found& found, Report& report);

/// Whether the first messages of some line make a pattern that one MPI call could replace. Far cheaper than a
/// search of the whole run.
bool may_have_collectives(const Trace& trace);

/// One for each pattern and site; costliest first.
std::vector<Finding> find_hand_written(const Found& found);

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
