// The JSON of rocprofv3, as one file or a folder with one for each rank. That of earlier versions is
// Chrome's.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

InputFormat rocprof_input();

}  // namespace rankscope
