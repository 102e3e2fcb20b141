// A CSV table of `time, entity, state` rows. It becomes one rank with states and no calls.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

InputFormat state_table_input();

}  // namespace rankscope
