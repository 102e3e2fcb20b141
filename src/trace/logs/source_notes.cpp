#include "trace/logs/source_notes.hpp"

#include <fmt/core.h>

#include "base/runtime_libraries.hpp"
#include "format/log.hpp"
#include "format/trace_files.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope::logs {
namespace {

using FileTime = std::filesystem::file_time_type;

std::string checksum_of_text(std::string_view text) {
  return fmt::format("{:08x}", format::checksum(text.data(), text.size()));
}

}  // namespace

void note_sources(const Path& folder, const Recording& recording, const SymbolTable& symbols) {
  constexpr uintmax_t largest = uintmax_t{8} << 20;
  Manifest manifest = read_manifest(folder);
  std::error_code problem;
  std::map<Path, FileTime> read_at;
  const auto name = [&](const std::string& directory, const std::string& file, FileTime time) {
    const Path path = (Path(directory.empty() ? manifest.directory : directory) / file).lexically_normal();
    if (!file.empty()) read_at.try_emplace(path, time);
  };
  for (const auto& [binary, addresses] : symbols.binaries) {
    const FileTime built = std::filesystem::last_write_time(binary.path, problem);
    if (problem || is_runtime_library(binary.path)) continue;
    for (const auto& [offset, symbol] : addresses) {
      name(symbol.directory, symbol.file, built);
      for (const Symbol& outer : symbol.inlined_at) name(outer.directory, outer.file, built);
    }
  }
  const FileTime started = last_write_time(folder / format::manifest_name);
  for (const Job& job : recording.jobs)
    for (const auto& [rank, process] : job.ranks)
      for (const Frame& frame : process.definitions.frames)
        if (!frame.file.empty() && !is_installed_python(frame.file)) name("", frame.file, started);
  for (const auto& [path, time] : read_at) {
    if (file_size(path, problem) > largest) continue;  // so is one that is missing, or no plain file
    const std::string text = read_if_possible(path);
    if (!text.empty())
      manifest.sources[path] = {checksum_of_text(text), last_write_time(path, problem) > time};
  }
  if (!manifest.sources.empty()) write_manifest(folder, manifest);
}

SourceState state_of_source(const Manifest& manifest, const Path& path, std::string_view text) {
  const auto note = manifest.sources.find(path);
  if (note == manifest.sources.end()) return SourceState::unknown;
  if (note->second.checksum != checksum_of_text(text)) return SourceState::changed;
  return note->second.is_newer ? SourceState::newer : SourceState::same;
}

}  // namespace rankscope::logs
