// A model as tables.
#pragma once

#include "features/states/model/fitted.hpp"
#include "report/report.hpp"

namespace rankscope::model {

std::vector<Table> model_tables(const Model& model, const sequences::Classes& classes);

}  // namespace rankscope::model
