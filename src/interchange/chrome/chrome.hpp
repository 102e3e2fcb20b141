// The Trace Event Format: the JSON that Chrome, Perfetto and PyTorch's profiler write and read.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

/// A file, plain or gzipped, or a folder of one file a rank.
InputFormat chrome_input();
/// Gzipped if the name ends in .gz.
OutputFormat chrome_output();

}  // namespace rankscope
