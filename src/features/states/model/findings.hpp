// What a user must know before trusting a model.
#pragma once

#include "features/common/command.hpp"
#include "features/states/model/fitted.hpp"

namespace rankscope::model {

std::vector<Finding> model_findings(const Model& model, const sequences::Classes& classes,
                                    const Request& request);

}  // namespace rankscope::model
