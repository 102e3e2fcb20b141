// `export`: the selected part of a trace, in another tool's format.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// Unlike an analysis it writes files, at a path that the caller chooses.
Command export_command();

}  // namespace rankscope
