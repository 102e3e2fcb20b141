// Files that hold only a mesh and its costs. Each gives a trace whose ranks have a mesh stream and no calls.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

/// A trace has this property if its table gave the costs no unit.
constexpr const char* assumed_unit_property = "assumed_unit";

/// DARMA/vt's load files: their folder, or any one of them.
InputFormat vt_input();
InputFormat metis_input();
/// A table with a row for each element in each step.
InputFormat element_table_input();

}  // namespace rankscope
