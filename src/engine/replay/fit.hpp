// A machine's costs, estimated from the calls of one trace. docs/architecture.md gives the method.
#pragma once

#include "engine/replay/machine.hpp"
#include "trace/model/trace.hpp"

namespace rankscope::simulation {

/// The machine on which `trace` was recorded. Only single calls and messages are looked at, never the run's
/// length, so a replay's error against that is a fair check. It reads a bounded sample, whatever the trace's
/// size. A network of which the trace shows nothing gets the costs of the other, or none.
Machine fit_machine(const Trace& trace);

}  // namespace rankscope::simulation
