// Shares of activity at any zoom, at a cost that depends on the picture and not on the trace.
//
// Blocks of 1, 4, 16, ... ranks each have a pyramid of bins, down to a few calls a bin. A tile whose bins are
// no finer is copied from there; a finer one holds few enough calls to be measured afresh.
#pragma once

#include <deque>
#include <mutex>

#include "engine/tiles/bins.hpp"

namespace rankscope {

struct TileRequest {
  Interval window;
  std::vector<int> ranks;  ///< sorted
  size_t bins = 1024;
  size_t rows = 256;
  bool by_thread = false;
  Filter filter;
};

struct Tile {
  Grid grid;
  std::vector<std::vector<ThreadRef>> rows;
  std::vector<uint8_t> shares;  ///< by row, bin and category
};

class Tiles {
 public:
  explicit Tiles(const Scene& scene);
  explicit Tiles(const Engine& engine) : Tiles(engine.get<Scene>()) {}

  /// Any thread may ask. The first tile of each block size builds its pyramids.
  Tile tile(const TileRequest& request) const;

 private:
  using Pyramid = std::vector<std::vector<uint8_t>>;  // finest first
  struct Level {
    std::once_flag built;
    int finest_shift = 0;
    std::vector<std::vector<Pyramid>> pyramids;  ///< by block, and for single ranks by thread
  };

  const Level& level(size_t power) const;
  Pyramid build(std::span<const ThreadRef> threads, int finest_shift) const;

  const Scene& scene_;
  mutable std::deque<Level> levels_;
};

}  // namespace rankscope
