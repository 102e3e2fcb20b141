// Runs a command for the viewer.
#pragma once

#include "features/common/route.hpp"

namespace rankscope::server {

/// Its Report as JSON. Refuses whatever would touch a file.
std::string answer_command(const Query& query, const std::string& name);

}  // namespace rankscope::server
