// 95% intervals from the spread between batches.
#pragma once

#include "features/states/model/batches.hpp"

namespace rankscope::model {

/// Around each state's long-run share.
std::vector<Bounds> share_bounds(std::span<const Batch> batches, const Chain& chain);
/// Around each probability, by node and edge.
std::vector<std::vector<Bounds>> edge_bounds(std::span<const Batch> batches, const Chain& chain);

}  // namespace rankscope::model
