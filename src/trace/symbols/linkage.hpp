// How an ELF file is linked.
#pragma once

#include <optional>
#include <set>

#include "base/files.hpp"

namespace rankscope {

struct Linkage {
  std::vector<std::string> needed;  ///< its shared libraries
  std::set<std::string> defined;    ///< of the symbols that were asked about
};

using Symbols = std::initializer_list<std::string_view>;

/// Nothing if the file cannot be read as ELF.
std::optional<Linkage> read_linkage(const Path& file, Symbols symbols);

/// Whether any of its sections is.
bool is_compressed_with_zstd(const Path& file);

}  // namespace rankscope
