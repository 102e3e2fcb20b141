// Waiting, summed by kind, rank and site.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command waits_command();

}  // namespace rankscope
