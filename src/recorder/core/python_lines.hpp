// CPython's tables from a place in the bytecode to a line, as its lnotab_notes.txt and locations.md describe
// them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rankscope::recorder {

/// Up to 3.10: pairs of a step in the code and a step in the lines. `next` gives the table's bytes, and then
/// -1.
template <class Next>
int line_from_pairs(Next& next, int line, int64_t offset, bool line_comes_first) {
  constexpr int8_t no_line = -128;
  for (int64_t end = 0;;) {
    const int length = next();
    const auto step = static_cast<int8_t>(next());
    if (length < 0) return line;
    end += length;
    if (!line_comes_first && end > offset) return line;
    if (!line_comes_first || step != no_line) line += step;
    if (end > offset) return line;
  }
}

/// From 3.11: entries that begin with a byte whose top bit is set, and give a kind and up to 8 instructions.
template <class Next>
int line_from_locations(Next& next, int line, int64_t offset) {
  constexpr int first_one_line = 10, no_columns = 13, long_form = 14;
  int64_t end = 0;
  for (int head = next(); head >= 0; head = next()) {
    if ((head & 0x80) == 0) continue;
    const int kind = head >> 3 & 15;
    if (kind == no_columns || kind == long_form) {
      int value = 0;
      for (int shift = 0, part = 0x40; (part & 0x40) != 0 && shift < 30; shift += 6)
        value |= ((part = next()) & 0x3f) << shift;
      line += (value & 1) != 0 ? -(value >> 1) : value >> 1;
    } else if (kind >= first_one_line && kind < no_columns) {
      line += kind - first_one_line;
    }
    end += int64_t{2} * ((head & 7) + 1);
    if (end > offset) break;
  }
  return line;
}

}  // namespace rankscope::recorder
