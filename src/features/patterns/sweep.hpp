// Takes variants of equal weight through the trace together, and gives each instance its items.
#pragma once

#include "features/patterns/scanner.hpp"

namespace rankscope::patterns {

struct Contender {
  const Pattern* pattern = nullptr;
  std::vector<Parameter> parameters;
  std::unique_ptr<Scanner> scanner;
  std::optional<uint32_t> placed;  ///< once it has an instance
  size_t whole = 0;

  /// Its index in `Matches::placed`, which it gets at the first call.
  uint32_t enrol(Matches& matches);
};

/// Earlier contenders win ties.
void sweep(Claims& claims, std::vector<Contender>& contenders);

}  // namespace rankscope::patterns
