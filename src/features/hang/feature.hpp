// Whether a job is stuck, where every rank is, and what each is missing.
#pragma once

#include "features/common/feature.hpp"
#include "features/hang/hazards.hpp"

namespace rankscope {

Command hang_command();

Verdict explain_ending(const Run& run);

inline Feature hang_feature() {
  return {.commands = {hang_command}, .hazards = find_hazards, .verdict = explain_ending};
}

}  // namespace rankscope
