// Turns a process's stream of page faults into a rank's `Fault` rows. The bytes are untrusted.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

struct FaultOutcome {
  std::optional<uint64_t> refusal;  ///< the error with which perf events were refused, or 0 if they were off
  uint64_t unknown_records = 0;
};

/// After the rank's calls. Regions are numbered among the files of `own`.
FaultOutcome add_faults(Trace& trace, Catalogue& own, const logs::Process& process,
                        const ProcessNames& names);

std::string fault_refusal_warning(const std::vector<int>& ranks, uint64_t error);

}  // namespace rankscope
