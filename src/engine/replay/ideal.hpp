// Splits the communication efficiency into serialisation, MPI-IO and transfer, by a replay on the ideal
// network.
#pragma once

#include "engine/engine.hpp"
#include "engine/time/efficiency.hpp"

namespace rankscope {

/// Does the trace say, for the whole run, who waits for whom? Else a replay would leave waits out.
bool has_all_dependencies(const Trace& trace);

/// Costs one replay, and with MPI-IO another. They stay null if that cannot reach the end, or if the
/// selection would take longer on the ideal network, because waits move into it.
void add_serialisation_and_transfer(const Engine& engine, const Selection& selection, Efficiency& efficiency);

}  // namespace rankscope
