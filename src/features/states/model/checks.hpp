// Whether a model deserves trust. A check fails only for a difference that is both beyond chance and large
// enough to matter, since with millions of visits every trifle is beyond chance.
#pragma once

#include "features/states/model/batches.hpp"

namespace rankscope::model {

constexpr double significance = 0.01;
constexpr double fewest_transitions = 100;

Check untested(std::string name);

/// Whether the parts of each run agree, in their shares and in the rates of their transitions.
Check check_stationarity(std::span<const Batch> batches);
/// Whether the runs agree likewise.
Check check_pooling(std::span<const Batch> batches);
/// How well a chain fitted to the first four fifths of each run predicts the shares in the rest.
Check check_held_back(std::span<const Batch> batches, const Chain& chain);

}  // namespace rankscope::model
