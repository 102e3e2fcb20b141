// The viewer's page.
#pragma once

#include <string_view>

namespace rankscope::server {

/// Empty if this build had no Node.js to make it.
std::string_view embedded_page();

}  // namespace rankscope::server
