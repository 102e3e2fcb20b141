// How the `record` processes that one launcher started know each other, without a message between them.
#pragma once

#include <string>

namespace rankscope::launch {

/// Names this start of the launcher, the same on all its ranks. It is "" if there is no other rank.
std::string launch_name();

}  // namespace rankscope::launch
