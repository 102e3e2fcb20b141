// Which rank and code cost the others their waiting, and what lay on the critical path.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command causes_command();

}  // namespace rankscope
