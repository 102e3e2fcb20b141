// `model`, with the option to write the model or a synthetic sequence to a file.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command model_with_save_command();

}  // namespace rankscope
