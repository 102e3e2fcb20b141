// Which function a thread computes in, as its samples say, or else its regions.
#pragma once

#include "engine/tiles/tiles.hpp"

namespace rankscope::server {

/// A result of the engine.
struct ComputingFunctions {
  explicit ComputingFunctions(const Engine& engine);

  std::vector<std::string> names;
  /// Indexes of `names`, or -1. A parallel region counts as the function around it.
  std::vector<int32_t> of_frame, of_site;
  bool has_regions = false;
};

struct TileFunctions {
  std::vector<std::string> names;  ///< the commonest first, and at most 255
  std::vector<uint8_t> bins;       ///< by row and bin: 1 + an index of `names`, or 0 if none is known
};

/// For each bin, the function that is met most often at a few moments of it. The cost depends on the tile's
/// size alone. Empty if the trace has no samples and no regions.
TileFunctions functions_in(const Engine& engine, const Tile& tile);

}  // namespace rankscope::server
