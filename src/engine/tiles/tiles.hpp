// Shares of activity at any zoom, at a cost that depends on the picture and not on the trace.
//
// A row, with its filter, has a pyramid of bins, down to a few calls a bin. A tile whose bins are no finer is
// copied from there; a finer one holds few enough calls to be measured afresh.
#pragma once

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
  explicit Tiles(const Engine& engine);

  /// Any thread may ask. The first coarse tile of a row builds its pyramid.
  Tile tile(const TileRequest& request) const;

 private:
  class Pyramid;
  using RowKey = std::pair<uint64_t, std::vector<ThreadRef>>;  // with the serial number of its calls

  const Scene& scene_;
  Recent<RowKey, Pyramid> pyramids_;
};

}  // namespace rankscope
