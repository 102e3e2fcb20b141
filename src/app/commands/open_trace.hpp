// Opens whatever the user names as TRACE.
#pragma once

#include "base/files.hpp"
#include "report/options.hpp"
#include "trace/model/trace.hpp"

namespace rankscope {

Trace open_trace(const Path& path, const Arguments& arguments);

/// The files that `open_trace` reads.
std::vector<Path> trace_files(const Path& path);

}  // namespace rankscope
