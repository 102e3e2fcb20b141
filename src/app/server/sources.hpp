// Which source files may be shown. A trace from someone else can name any path, so a file is read only if
// it really lies under a folder that the user chose, and not within a hidden one.
#pragma once

#include <optional>

#include "base/files.hpp"

namespace rankscope::server {

class SourceRoots {
 public:
  /// Throws if the folder does not exist.
  void add_root(const Path& folder);
  /// "OLD=NEW". NEW becomes a root too.
  void add_mapping(const std::string& mapping);

  /// The file's text. Throws, with the way out, if it may not or cannot be read.
  std::string read(const Path& recorded) const;

 private:
  std::vector<Path> roots_;
  std::vector<std::pair<Path, Path>> mappings_;
};

}  // namespace rankscope::server
