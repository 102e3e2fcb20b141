#include "features/probes/plan/binaries.hpp"

#include <cstdio>
#include <memory>

#include "base/error.hpp"
#include "base/runtime_libraries.hpp"
#include "base/text.hpp"

namespace rankscope::probes {
namespace {

/// Only the loader knows all the rules by which libraries are found.
std::vector<Path> libraries_linked_by(const Path& program) {
  const std::string command = fmt::format("ldd {} 2>/dev/null", shell_word(program.string()));
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "re"), pclose);
  std::vector<Path> libraries;
  for (std::array<char, 8192> buffer{};
       pipe && std::fgets(buffer.data(), buffer.size(), pipe.get()) != nullptr;) {
    std::string_view line = buffer.data();  // [NAME => ]PATH (ADDRESS)
    if (const size_t arrow = line.find(" => "); arrow != std::string_view::npos)
      line.remove_prefix(arrow + 4);
    const Path path = trimmed(line.substr(0, line.rfind(" (")));
    std::error_code ignored;
    if (!is_runtime_library(path.native()) && is_regular_file(path, ignored)) libraries.push_back(path);
  }
  return libraries;
}

}  // namespace

const CodeMap& Binaries::read(const Path& binary) {
  if (!read_.contains(binary)) read_[binary] = read_code_map(binary);
  return read_[binary];
}

std::vector<const CodeMap*> Binaries::first_choices(const Definition& probe) {
  if (probe.binary.empty() && programs_.empty())
    throw Error(R"({}: the command names no compiled program; name it here with binary = "PATH")",
                probe.place);
  std::vector<const CodeMap*> maps;
  try {
    for (const Path& path : probe.binary.empty() ? programs_ : std::vector<Path>{probe.binary})
      maps.push_back(&read(path));
  } catch (const Error& problem) {
    throw Error("{}: {}", probe.place, problem.what());
  }
  return maps;
}

std::vector<const CodeMap*> Binaries::libraries(const Definition& probe) {
  if (!probe.binary.empty()) return {};
  std::vector<const CodeMap*> maps;
  for (const Path& program : programs_) {
    if (!libraries_.contains(program)) libraries_[program] = libraries_linked_by(program);
    for (const Path& library : libraries_[program])
      if (const CodeMap* map = &read(library); std::ranges::count(maps, map) == 0) maps.push_back(map);
  }
  return maps;
}

std::vector<const CodeMap*> Binaries::search(const Definition& probe, const Test& has_target) {
  const auto passing = [&](std::vector<const CodeMap*> maps) {
    std::erase_if(maps, [&](const CodeMap* map) { return !has_target(*map); });
    return maps;
  };
  const std::vector<const CodeMap*> found = passing(first_choices(probe));
  return found.empty() ? passing(libraries(probe)) : found;
}

std::vector<const CodeMap*> Binaries::searched(const Definition& probe) {
  std::vector<const CodeMap*> maps = first_choices(probe);
  std::ranges::copy(libraries(probe), std::back_inserter(maps));
  return maps;
}

}  // namespace rankscope::probes
