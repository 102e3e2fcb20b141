// The rows of `Trace::unseen` without which an export would read back with unrecorded time as computation.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// Those of one rank, as lines of "KIND DETAIL".
std::string describe_unseen_time(const Trace& trace, int rank);

/// Takes the ranks in rising order.
void restore_unseen_time(Trace& trace, int rank, std::string_view lines);

}  // namespace rankscope
