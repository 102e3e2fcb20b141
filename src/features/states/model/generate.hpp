// Synthetic sequences from a model.
#pragma once

#include <memory>

#include "features/states/model/fitted.hpp"
#include "report/report.hpp"

namespace rankscope::model {

/// `rows` rows of time, entity and state, made as they are read. A composite state is written as its parts.
Table generated_table(std::shared_ptr<const Model> model, uint64_t rows, uint64_t seed);

}  // namespace rankscope::model
