// Fits distributions to holding times, and draws from them.
#pragma once

#include <random>

#include "features/states/model/batches.hpp"

namespace rankscope::model {

/// For each state, the simplest family that fits its visits.
std::vector<Holding> fit_holdings(const Observed& observed, const Chain& chain);

/// A multiple of the mean.
double draw_holding(const Holding& holding, std::mt19937_64& random);

}  // namespace rankscope::model
