// What the titles of a table of measurements say of its columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/quantity.hpp"

namespace rankscope::measurements {

enum class Role : uint8_t {
  parameter,
  label,    ///< names what the row measures
  ignored,  ///< such as a date, or the number of a repeat
  unknown,  ///< a quantity if it holds numbers, else a label
  at,       ///< a quantity at the setting that the title gives, such as "p=8"
};

struct Title {
  std::string name;  ///< without its unit; for `Role::at`, the parameter's
  Role role = Role::unknown;
  std::optional<Time> unit;
  double setting = 0;
};

struct Titles {
  char separator = ',';
  std::vector<std::string> cells;
  std::vector<Title> columns;
};

/// Nothing unless the line is the header of a table of measurements, and of no other kind of table.
std::optional<Titles> titles_in(std::string_view line);

}  // namespace rankscope::measurements
