// The source files that a trace names, each once.
#pragma once

#include <vector>

#include "base/files.hpp"
#include "engine/engine.hpp"

namespace rankscope {

struct SourceFiles {
  explicit SourceFiles(const Engine& engine);

  std::vector<Path> paths;
  std::vector<int> of_location;  ///< an index of `paths`, or -1
};

}  // namespace rankscope
