// Opens whatever the user names as TRACE.
#pragma once

#include "base/files.hpp"
#include "report/options.hpp"
#include "trace/model/trace.hpp"

namespace rankscope {

Trace open_trace(const Path& path, const Arguments& arguments);

/// False for a file that rankscope knows, but that is no run, such as a table of measurements.
bool is_run(const Path& path, const Arguments& arguments);

}  // namespace rankscope
