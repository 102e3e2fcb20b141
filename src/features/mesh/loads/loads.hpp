// Files that hold only a mesh and its costs. Each gives a trace whose ranks have a mesh stream and no calls.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

/// DARMA/vt's load files: their folder, or any one of them.
InputFormat vt_input();
InputFormat metis_input();
/// A table with a row for each element in each step.
InputFormat element_table_input();

}  // namespace rankscope
