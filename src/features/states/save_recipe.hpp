// `states --save`: the transforms as a file for --recipe.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// `states`, with the options added.
Command states_with_save_command();

}  // namespace rankscope
