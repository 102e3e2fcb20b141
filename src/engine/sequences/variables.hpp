// The state variables that a program set, or that a table listed. They lie in the ranks' raw streams.
#pragma once

#include <span>

#include "engine/sequences/sequence.hpp"
#include "trace/model/selection.hpp"

namespace rankscope::sequences {

/// Their names, sorted; none for most traces.
std::vector<std::string> state_variables(const Trace& trace);

/// One sequence for each entity of the selected ranks, over the whole run. With several variables there is
/// one for each entity and variable, named ENTITY/VARIABLE, and states are named VARIABLE=STATE.
Sequences read_variables(const Trace& trace, const Selection& selection,
                         std::span<const std::string> variables, std::vector<int>& rank_of_entity);

}  // namespace rankscope::sequences
