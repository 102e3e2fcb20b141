// Turns the user's probes into the recorder's plan, or refuses them.
#pragma once

#include "base/files.hpp"
#include "features/probes/plan/variables.hpp"
#include "format/probe_plan.hpp"

namespace rankscope::probes {

/// `programs` are those that the command runs.
std::vector<format::ProbeSpec> plan_probes(const std::vector<Definition>& probes,
                                           const std::vector<Path>& programs,
                                           std::vector<std::string>& warnings);

/// What such a probe could read. Throws if its target is not in that binary.
std::vector<OfferedVariable> offer_variables(const Definition& probe, const Path& binary);

}  // namespace rankscope::probes
