// What a chain does before it reaches a state that it never leaves.
#pragma once

#include "features/states/model/fitted.hpp"
#include "report/report.hpp"

namespace rankscope::model {

/// Adds the table `before_absorption`. If every entity ends in a dead end, it has rows, and the summary tells
/// them.
void describe_absorption(const Model& model, const sequences::Classes& classes, Report& report);

}  // namespace rankscope::model
