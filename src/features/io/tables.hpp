// The tables of `io`.
#pragma once

#include "features/io/tally.hpp"
#include "report/report.hpp"

namespace rankscope::io {

/// One file, over all ranks.
struct PathUse {
  uint32_t file = 0;
  Sum sum;
  Steps steps;
  std::vector<int> ranks;
  std::array<bool, 3> layers{};
  bool is_incidental = false;  ///< such as a module that Python imports, or a file that was only looked for
};

/// Those that moved the most bytes first, and the incidental ones last.
std::vector<PathUse> merge_paths(const Scope& scope, const Tallies& tallies);

// There may be millions of files, so these two keep the sums and make their rows on demand.
Table files_table(const Scope& scope, std::shared_ptr<const Tallies> tallies);
Table paths_table(const Trace& trace, std::shared_ptr<const std::vector<PathUse>> paths);

Table ranks_table(const Tallies& tallies);
Table sites_table(const Trace& trace, const Tallies& tallies);
Table sizes_table(const Tallies& tallies);
Table phases_table(const Engine& engine, const Scope& scope);

// These follow the calls through time.
Table calls_table(const Scope& scope);
Table offsets_table(Scope scope, const Tallies& tallies, std::span<const PathUse> paths);

struct Bandwidth {
  Table table;
  Listing plot;
};
Bandwidth measure_bandwidth(const Scope& scope, int64_t points);

}  // namespace rankscope::io
