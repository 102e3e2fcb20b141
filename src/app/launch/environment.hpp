// Gets the recorder into every rank, on whichever host the launcher starts it.
#pragma once

#include <map>

#include "base/files.hpp"

namespace rankscope::launch {

using Variables = std::map<std::string, std::string>;

Path recorder_path();

/// What must be set for the loader to take the recorder. Throws if it cannot be made to.
Variables preloading();

/// Sets `variables` in this process, and has launchers pass them on; recorder/core/forwarding.cpp does the
/// rest of that. Where the command sets LD_PRELOAD itself, the recorder is added there too.
void pass_on(Variables variables, std::vector<std::string>& command);

}  // namespace rankscope::launch
