// A binary as it was when the program ran, and what is known about an address in it.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace rankscope {

struct Binary {
  std::string path;
  std::string build_id;
  uint64_t size = 0;  ///< with `modified`, stands in for a missing build id
  uint64_t modified = 0;

  std::strong_ordering operator<=>(const Binary&) const = default;
};

/// Unknown parts are empty.
struct Symbol {
  std::string function;
  std::string file;       ///< as DWARF gives it
  std::string directory;  ///< of the compilation, if `file` is relative
  uint32_t line = 0;
  std::vector<Symbol> inlined_at;  ///< the calls that the compiler inlined to get here, innermost first
};

/// Debug information that a binary lacks.
struct DebugGap {
  std::string reason;              ///< empty if there simply is none
  std::vector<std::string> files;  ///< that would bring it
};

}  // namespace rankscope
