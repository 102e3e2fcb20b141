// Finds and mends calls that end before something that they needed had begun.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// The operation that must have begun before `op` completed. Nothing if `op` did not complete, or its
/// partner is in doubt.
OpRef certain_predecessor(const Trace& trace, const Rank& rank, const Op& op);

struct Violations {
  uint64_t all = 0;
  uint64_t within_one_clock = 0;
};

Violations count_violations(const Trace& trace);

/// Lengthens each call that ended too early. The rank's later events move with it, and drift back to their
/// own times over a hundred times the shift. Gives the number of calls lengthened.
uint64_t repair_causality(Trace& trace);

}  // namespace rankscope
