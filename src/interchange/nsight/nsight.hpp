// What `nsys export --type sqlite` writes.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

/// A file, or a folder of one file a rank.
InputFormat nsight_input();

}  // namespace rankscope
