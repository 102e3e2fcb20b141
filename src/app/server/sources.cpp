#include "app/server/sources.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace rankscope::server {
namespace {

/// What follows `folder` in `path`; nothing if it does not lie there.
std::optional<Path> below(const Path& path, const Path& folder) {
  const Path rest = path.lexically_relative(folder);
  return rest.empty() || *rest.begin() == ".." ? std::nullopt : std::optional(rest);
}

bool is_hidden(const Path& part) { return part.native().starts_with('.'); }

}  // namespace

void SourceRoots::add_root(const Path& folder) {
  std::error_code ignored;
  if (!is_directory(folder, ignored)) throw Error("{}: no such folder of sources", folder.string());
  roots_.push_back(canonical(folder));
}

void SourceRoots::add_mapping(const std::string& mapping) {
  const size_t equals = mapping.find('=');
  if (equals == 0 || equals == std::string::npos) throw Error("--source-map: '{}' is not OLD=NEW", mapping);
  add_root(mapping.substr(equals + 1));
  mappings_.emplace_back(Path(mapping.substr(0, equals)).lexically_normal(), roots_.back());
}

std::string SourceRoots::read(const Path& recorded) const {
  Path path = recorded;
  for (const auto& [before, now] : mappings_)
    if (const auto rest = below(recorded, before)) path = now / *rest;
  std::error_code problem;
  const Path real = canonical(path, problem);
  const auto allows = [&](const Path& root) {
    const auto rest = below(real, root);
    return rest && std::none_of(rest->begin(), rest->end(), is_hidden);
  };
  // One answer for both, so that it does not tell which files exist elsewhere.
  if (problem || std::ranges::none_of(roots_, allows))
    throw Error(
        "{} is not under a source root. Start the viewer with --source-root DIR, or with --source-map "
        "OLD=NEW if the sources have moved.",
        path.string());
  const MappedFile file(real);
  constexpr size_t largest = size_t{8} << 20;
  if (file.bytes().size() > largest || file.text().find('\0') != std::string_view::npos)
    throw Error("{} is not a text file of up to 8 MiB.", path.string());
  return std::string(file.text());
}

}  // namespace rankscope::server
