// Paraver traces: a .prv file, plain or gzipped, with the .pcf and .row files beside it if there are any.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

InputFormat paraver_input();

}  // namespace rankscope
