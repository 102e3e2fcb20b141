// One table as aligned text of a given width.
#pragma once

#include "report/report.hpp"

namespace rankscope {

/// The terminal columns that valid UTF-8 takes.
size_t text_width(std::string_view text);

/// Shows the first `limit` rows. To fit it leaves out expendable columns, and then shortens names.
std::string text_table(const Table& table, uint64_t limit, size_t width);

}  // namespace rankscope
