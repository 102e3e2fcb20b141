// `paging`: page faults by line, region and time, and the job's load on memory and storage.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command paging_command();

}  // namespace rankscope
