// The header of a table of elements: what each column means.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace rankscope::loads {

struct ElementHeader {
  using Place = std::optional<size_t>;

  char separator = ',';
  std::vector<std::string> titles;
  Place step, id, cost, rank, x, y, z, size, size_x, size_y, size_z, neighbours, parent, bytes, pinned;
  std::string unit;            ///< as written after the cost column's name
  std::vector<size_t> others;  ///< the columns that may be further metrics
  Place repeated;              ///< a column that means the same as an earlier one

  bool is_whole() const { return id && cost; }
  int dimensions() const;
};

/// Nothing unless the line names at least two of the step, the id and the cost.
std::optional<ElementHeader> element_header_in(std::string_view line);

}  // namespace rankscope::loads
