// Two sets of runs, and the tables of what differs between them.
#pragma once

#include "features/common/command.hpp"
#include "features/diff/change.hpp"

namespace rankscope {

struct Comparison {
  std::vector<Run> runs;  ///< those before come first; each is cut to its measured span
  size_t before = 1;      ///< how many those are

  size_t ranks_before() const { return runs.front().selection.ranks().size(); }
  size_t ranks_after() const { return runs.back().selection.ranks().size(); }

  Change change_of(std::span<const double> by_run) const {
    return measure_change(by_run.first(before), by_run.subspan(before));
  }
};

// Each is sorted by the size of the change per rank.
Table changed_sites(const Comparison& comparison);
Table changed_phases(const Comparison& comparison);
Table changed_waits(const Comparison& comparison);
Table changed_computation(const Comparison& comparison);

/// The command, tags, hosts and the like, where they differ.
Table changed_settings(const Comparison& comparison);

}  // namespace rankscope
