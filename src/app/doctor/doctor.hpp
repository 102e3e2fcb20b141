// `rankscope doctor`: can this host record into a folder, and with which limits?
#pragma once

#include "base/files.hpp"
#include "report/report.hpp"

namespace rankscope::doctor {

/// Its check fails if recording cannot work.
Report examine_host(const Path& folder);

}  // namespace rankscope::doctor
