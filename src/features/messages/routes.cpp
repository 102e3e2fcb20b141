// The viewer's matrix of ranks.
#include "engine/tiles/matrix.hpp"
#include "features/common/route.hpp"
#include "features/messages/feature.hpp"

namespace rankscope::server {

std::string answer_matrix(const Query& query) {
  const Matrix matrix =
      measure_matrix(query.open().scene, query.filtered(query.selection()), query.count("cells", 128, 512));
  return Object()
      .add("size", matrix.size)
      .add("block", matrix.block)
      .add_list("count", cells_of(matrix.count))
      .add_list("bytes", cells_of(matrix.bytes))
      .add_list("wait_s", cells_of(matrix.waited))
      .text();
}

}  // namespace rankscope::server
