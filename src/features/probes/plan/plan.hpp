// Turns the user's probes into the recorder's plan, or refuses them.
#pragma once

#include "base/files.hpp"
#include "features/probes/plan/probe_file.hpp"
#include "format/probe_plan.hpp"

namespace rankscope::probes {

/// `programs` are those that the command runs.
std::vector<format::ProbeSpec> plan_probes(const std::vector<Definition>& probes,
                                           const std::vector<Path>& programs);

}  // namespace rankscope::probes
