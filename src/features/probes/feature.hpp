// What the user's probes recorded: each record, and sums by probe and rank.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command probes_command();

}  // namespace rankscope
