// How an ELF file is linked.
#pragma once

#include <optional>

#include "base/files.hpp"

namespace rankscope {

struct Linkage {
  std::vector<std::string> needed;  ///< its shared libraries
  bool defines_symbol = false;
};

/// Nothing if the file cannot be read as ELF.
std::optional<Linkage> read_linkage(const Path& file, std::string_view symbol);

}  // namespace rankscope
