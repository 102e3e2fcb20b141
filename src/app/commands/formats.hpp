// The lists of other tools' formats.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

/// In the order in which they are tried.
const std::vector<InputFormat>& input_formats();
const std::vector<OutputFormat>& output_formats();

}  // namespace rankscope
