// From the text of a file to its patterns.
#pragma once

#include "features/patterns/language/language.hpp"
#include "features/patterns/language/syntax.hpp"

namespace rankscope::patterns {

/// A pattern whose `use` statements are still only names.
struct Parsed {
  Pattern pattern;
  std::shared_ptr<Definition> definition;
};

std::vector<Parsed> parse_patterns(const std::string& file, std::string_view text);

}  // namespace rankscope::patterns
