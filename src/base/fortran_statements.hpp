// The statements of a Fortran source that go on over several lines. A compiler gives their code to only some.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace rankscope {

struct LineRange {
  uint32_t first = 0, last = 0;

  bool operator==(const LineRange&) const = default;
};

/// In order. The file's name tells the form, and there are none in another language.
std::vector<LineRange> continued_statements(const Path& file, std::string_view text);

/// Those lines, and the rest of the statements in which they begin and end.
LineRange whole_statements(const std::vector<LineRange>& continued, LineRange lines);

}  // namespace rankscope
