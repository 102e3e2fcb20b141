// Which column of a table of states holds what.
#pragma once

#include "interchange/table/table.hpp"

namespace rankscope::state_table {

struct StateHeader {
  char separator = ',';
  std::vector<std::string> titles;
  size_t time = 0, state = 0;
  std::optional<size_t> variable;
  std::optional<size_t> end;  ///< of the state, or its duration
  bool end_is_duration = false;
  std::string end_unit;
  std::vector<size_t> entity;  ///< several, such as a rank and a thread, name it together
  std::string unit;            ///< as written after the time column's name
  uint64_t line = 0;           ///< 0 for a table without a header
};

/// The usual units, and also minutes, hours and days.
std::optional<Time> state_unit_named(std::string_view name);

/// Judges by the start of the file. Nothing for a table of events, even if it has a column of states.
std::optional<StateHeader> find_state_header(const Path& path);

}  // namespace rankscope::state_table
