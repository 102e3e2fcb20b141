// Time by function, call site, call path, phase and iteration.
#pragma once

#include "features/common/feature.hpp"
#include "features/profile/slowdown.hpp"
#include "features/profile/whole_run.hpp"

namespace rankscope {

Command profile_command();

inline Feature profile_feature() {
  return {.commands = {profile_command}, .mention = mention_parts, .faults = find_slowdown};
}

}  // namespace rankscope
