// Options whose value is a machine: a file or a preset.
#pragma once

#include "engine/replay/machine.hpp"
#include "features/common/command.hpp"

namespace rankscope {

/// The file or preset that an option names, if it was given.
std::optional<simulation::Machine> machine_given_by(const Request& request, const std::string& option);

}  // namespace rankscope
