// Gets the recorder into every rank, on whichever host the launcher starts it.
#pragma once

#include <map>

#include "base/files.hpp"

namespace rankscope::launch {

using Variables = std::map<std::string, std::string>;

/// Sets `variables` and LD_PRELOAD in this process. Where the command sets LD_PRELOAD itself, the recorder
/// is added there too.
void preload(const Path& recorder, Variables& variables, std::vector<std::string>& command);

/// Open MPI passes on to other hosts only the variables that it is told to. Hydra and Slurm pass all.
void forward_to_other_hosts(const Variables& variables, const Path& trace_folder,
                            const std::vector<std::string>& command);

}  // namespace rankscope::launch
