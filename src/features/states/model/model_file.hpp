// A model as JSON, which is read back, and as a Graphviz drawing.
#pragma once

#include "features/states/model/fitted.hpp"

namespace rankscope::model {

std::string model_json(const Model& model);
/// Errors name `file` and the place in it. A model whose shares no longer follow from its chain loses its
/// intervals and checks.
Model parse_model(const std::string& file, std::string_view text);

std::string model_graphviz(const Model& model);

}  // namespace rankscope::model
