// Rows of I/O for traces of other tools, which give reads and writes as operations of their calls.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// Adds a row for each operation that names its file. Offsets are unknown. The ranks have no such rows yet.
void add_file_operation_rows(Trace& trace);

}  // namespace rankscope
