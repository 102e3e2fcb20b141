// Who sent how much to whom, and who waited for whom, in as many cells as a picture can show.
#pragma once

#include "engine/tiles/scene.hpp"

namespace rankscope {

/// Row by row, from sender to receiver; a get goes from its target to its origin. Each cell is `block` ranks
/// a side.
struct Matrix {
  size_t size = 0;
  size_t block = 1;
  std::vector<int64_t> count, bytes;
  std::vector<double> waited;  ///< in seconds, by either side of these messages
};

Matrix measure_matrix(const Scene& scene, const Selection& selection, size_t most_cells);

}  // namespace rankscope
