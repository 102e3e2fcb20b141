// `states`: a run as sequences of states, seen against time, event number and frequency.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command states_command();

}  // namespace rankscope
