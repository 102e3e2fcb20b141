// Whether a job is stuck, where every rank is, and what each is missing.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command hang_command();

}  // namespace rankscope
