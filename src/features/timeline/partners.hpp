// The calls that one call deals with.
#pragma once

#include "features/common/route.hpp"

namespace rankscope::server {

using CallRef = std::pair<int, uint32_t>;  // rank and call

/// The other ends of its messages, waits and flows, the calls that it releases, and then the members of its
/// collectives. Some may repeat. It looks at every dependency and flow of the trace.
std::vector<CallRef> partners_of(const OpenTrace& open, int number, CallId call);

}  // namespace rankscope::server
