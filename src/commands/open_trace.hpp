// Opens whatever the user names as TRACE.
#pragma once

#include "base/files.hpp"
#include "report/options.hpp"
#include "trace/trace.hpp"

namespace rankscope {

Trace open_trace(const Path& path, const Arguments& arguments);

}  // namespace rankscope
