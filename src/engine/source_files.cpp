#include "engine/source_files.hpp"

#include <algorithm>
#include <map>

namespace rankscope {

SourceFiles::SourceFiles(const Engine& engine) {
  const Trace& trace = engine.trace;
  const auto directory =
      std::ranges::find(trace.properties, "directory", &std::pair<std::string, std::string>::first);
  std::map<Path, int> numbers;
  for (const Location& location : trace.locations) {
    const Path base = location.directory.empty() && directory != trace.properties.end() ? directory->second
                                                                                        : location.directory;
    const Path path = (base / location.file).lexically_normal();
    of_location.push_back(location.file.empty() ? -1 : numbers.try_emplace(path, paths.size()).first->second);
    if (numbers.size() > paths.size()) paths.push_back(path);
  }
}

}  // namespace rankscope
