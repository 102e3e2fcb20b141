// When the batch job's time runs out. A rank gets the same signal then as when the job is cancelled, and may
// get no chance to ask why, so this is found out beforehand.
#pragma once

#include <string>

namespace rankscope::launch {

/// In seconds since 1970; "" outside Slurm, without a limit, or where Slurm tells each rank itself, as
/// from 23.02.
std::string ask_for_deadline();

}  // namespace rankscope::launch
