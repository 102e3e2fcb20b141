// One page of a table that may be too long to send, or even to hold.
#pragma once

#include <map>

#include "report/json.hpp"

namespace rankscope::server {

struct TablePage {
  std::optional<std::string> sort;  ///< a column; null values come last either way
  bool is_descending = false;
  size_t offset = 0, rows = 1;
};

/// All rows are sorted, but only those up to the page's end are held. Throws if there is no such column.
Table page_of(const Table& table, const TablePage& page);

/// What text shows for the names of functions in the rows that these tables hold, where that differs.
std::map<std::string, std::string> short_names_in(const std::vector<Table>& tables);

/// Its title, its number of rows, and how its columns are shown.
Object layout_of(const Table& table);

}  // namespace rankscope::server
