// The text of library.pattern, assembled into the program.
#pragma once

#include <string_view>

namespace rankscope::patterns {

std::string_view builtin_text();

}  // namespace rankscope::patterns
