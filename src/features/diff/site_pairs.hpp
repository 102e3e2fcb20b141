// Finds the same call site in several runs, although its line or its folder may have changed.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

struct PairedSite {
  std::string function;
  const Location* first = nullptr;  ///< in the first run that has it
  const Location* last = nullptr;
  size_t first_run = 0;
  std::vector<double> seconds;  ///< by run, summed over ranks
  std::vector<double> calls;
};

/// Sites pair up if function, caller and file name agree, in the order of their lines.
std::vector<PairedSite> pair_sites(std::span<const Run> runs);

}  // namespace rankscope
