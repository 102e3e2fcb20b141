// The state sequences that any trace has, with no annotation: one for the main thread of each selected rank.
#pragma once

#include "engine/engine.hpp"
#include "engine/sequences/sequence.hpp"
#include "trace/model/selection.hpp"

namespace rankscope {

/// Those of "activity", "function", "site" and "phase" that mean something for this trace.
std::vector<std::string> built_in_sources(const Engine& engine);

/// `by` is one of those four. Each sequence spans its rank's measured time, whatever the selection's window.
/// The states include those that no rank visits, so that one recipe fits all runs of a program.
sequences::Sequences rank_sequences(const Engine& engine, const Selection& selection, const std::string& by);

/// Leaves gaps for the time that is not selected on that rank.
void keep_selected(sequences::Sequence& sequence, const Selection& selection, int rank);

}  // namespace rankscope
