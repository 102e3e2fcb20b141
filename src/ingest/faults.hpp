// A process's page faults, each with the user's line and the memory that it touched.
#pragma once

#include "ingest/call_decoder.hpp"

namespace rankscope {

/// After the ranks' calls. Gives the number of records of unknown types.
uint64_t add_faults(Trace& trace, const logs::Job& job, const std::vector<ProcessNames>& names);

}  // namespace rankscope
