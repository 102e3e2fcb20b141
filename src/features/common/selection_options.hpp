// The options that narrow a trace, for commands and routes alike.
#pragma once

#include "engine/engine.hpp"
#include "report/options.hpp"

namespace rankscope {

/// The options that every command takes.
const std::vector<Option>& selection_options();

/// Throws if an option is malformed or does not fit the trace.
Selection select(const Engine& engine, const Arguments& arguments);

}  // namespace rankscope
