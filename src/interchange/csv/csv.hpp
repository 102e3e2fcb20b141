// Tables of enter and leave events, with a time, an event type, a name, and perhaps a process and a thread.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

InputFormat csv_input();

}  // namespace rankscope
