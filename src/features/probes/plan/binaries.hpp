// The binaries in which a probe's target is looked for. Each is read once, when it is first needed.
#pragma once

#include <functional>
#include <map>

#include "features/probes/plan/probe_file.hpp"
#include "trace/symbols/code_map.hpp"

namespace rankscope::probes {

class Binaries {
 public:
  explicit Binaries(std::vector<Path> programs) : programs_(std::move(programs)) {}

  using Test = std::function<bool(const CodeMap&)>;

  /// Those that pass `has_target`: the probe's own binary, else of the programs, else of their libraries.
  /// Throws if there is none to look in.
  std::vector<const CodeMap*> search(const Definition& probe, const Test& has_target);

  /// Where a search that finds nothing has looked.
  std::vector<const CodeMap*> searched(const Definition& probe);

 private:
  std::vector<const CodeMap*> first_choices(const Definition& probe);
  std::vector<const CodeMap*> libraries(const Definition& probe);
  const CodeMap& read(const Path& binary);

  std::vector<Path> programs_;
  std::map<Path, CodeMap> read_;
  std::map<Path, std::vector<Path>> libraries_;
};

}  // namespace rankscope::probes
