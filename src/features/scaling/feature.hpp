// `scaling`: laws for run time, efficiency, phases and sites, and what they predict at other settings.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command scaling_command();

}  // namespace rankscope
