// Files that hold measurements at several settings. Each gives a trace that only `scaling` reads.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

InputFormat extrap_input();
/// A table with a column or a row for each quantity.
InputFormat measurement_table_input();

}  // namespace rankscope
