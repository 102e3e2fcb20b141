// Turns a process's streams of I/O into a rank's `IoCall` rows. The bytes are untrusted.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

/// After the rank's calls, states and ending. Files, and the sites of calls under MPI, are numbered in `own`.
/// Gives the number of records of unknown kinds.
uint64_t add_io(Trace& trace, Catalogue& own, const logs::Process& process, const ProcessNames& names,
                std::vector<std::string>& warnings);

}  // namespace rankscope
