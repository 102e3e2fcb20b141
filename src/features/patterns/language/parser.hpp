// From the text of a file to its patterns.
#pragma once

#include "features/patterns/language/language.hpp"
#include "features/patterns/language/syntax.hpp"

namespace rankscope::patterns {

/// Their `use` statements are still only names.
std::vector<Pattern> parse_patterns(const std::string& file, std::string_view text);

}  // namespace rankscope::patterns
