// Writes a time-independent trace for SimGrid's `smpirun -replay`, with a platform on which to run it.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

OutputFormat simgrid_output();

}  // namespace rankscope
