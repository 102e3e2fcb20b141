// `probes`, with --list: what can be probed in a binary.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command probes_with_list_command();

}  // namespace rankscope
