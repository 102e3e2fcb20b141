// What ranks do, as folded sequences of instances and of what lies between them.
#pragma once

#include <set>

#include "features/patterns/folding.hpp"
#include "features/patterns/found.hpp"

namespace rankscope::patterns {

struct Symbol {
  enum class Kind : uint8_t { instance, broken, collective, unexplained };

  Kind kind{};
  std::string pattern;  ///< or the collective
  std::string title;

  auto operator<=>(const Symbol&) const = default;
};

struct Section {
  int rank = 0;  ///< whose events it follows
  std::vector<uint32_t> sequence;
  std::map<uint32_t, std::set<int>> ranks;  ///< that take part, by symbol
  int64_t groups = 1;                       ///< how many sections it stands for
  std::string left_out;                     ///< to keep it short
};

struct Sections {
  std::vector<Symbol> symbols;
  Folding parts;
  /// The first has all that the lowest selected rank does; the others have the instances that are left.
  std::vector<Section> all;
};

Sections find_sections(const Found& found);

}  // namespace rankscope::patterns
