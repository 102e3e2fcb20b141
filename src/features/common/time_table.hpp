// Where the time went, as a table and as a sentence.
#pragma once

#include "engine/time/time_use.hpp"
#include "features/common/command.hpp"

namespace rankscope {

Table time_table(const Run& run);

/// "60.0% of their time computing, 30.0% waiting for each other, 10.0% otherwise in MPI".
std::string describe_time(const Run& run);

}  // namespace rankscope
