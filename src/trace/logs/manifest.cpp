#include "trace/logs/manifest.hpp"

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/log.hpp"
#include "format/trace_files.hpp"

namespace rankscope::logs {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SourceNote, checksum, is_newer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Manifest, command, directory, started, mpi, tags, note,
                                                launch, probes, sources)

namespace {

bool begins_like_a_log(const Path& file) {
  format::FileHeader header{.magic = {}};
  if (is_regular_file(file)) std::ifstream(file).read(header.magic.data(), header.magic.size());
  return header.magic == format::FileHeader().magic;
}

bool has_manifest(const Path& folder) {
  // Other tools write a trace.json too, and a large one.
  const Path file = folder / format::manifest_name;
  std::error_code ignored;
  return file_size(file, ignored) < (1U << 22) &&
         read_if_possible(file).find("\"rankscope\"") != std::string::npos &&
         read_if_possible(file).find("traceEvents") == std::string::npos;
}

}  // namespace

bool is_trace(const Path& folder) {
  return is_directory(folder) &&
         (has_manifest(folder) ||
          std::ranges::any_of(files_in(folder, format::log_extension), begins_like_a_log));
}

std::vector<Path> log_files(const Path& folder) {
  // A log whose first bytes are damaged is still known by its name: HOST-PID-RANDOM.log, or
  // HOST-node-KEY.log.
  const auto named_like_a_log = [](const std::string& stem) {
    const auto parts = split(stem, '-');
    if (parts.size() < 3 || parts.back().find_first_not_of("0123456789abcdef") != std::string::npos)
      return false;
    if (parts.back().size() == 16) return stem.substr(0, stem.size() - 16).ends_with(format::node_log_infix);
    return parts.back().size() == 6 &&
           parts[parts.size() - 2].find_first_not_of("0123456789") == std::string::npos;
  };
  std::vector<Path> files = files_in(folder, format::log_extension);
  std::erase_if(files,
                [&](const Path& file) { return !named_like_a_log(file.stem()) && !begins_like_a_log(file); });
  return files;
}

void check_version(const Path& file, uint64_t version) {
  if (version > format::version)
    throw Error("{}: format version {} is newer than this rankscope reads (up to {}); use a later release",
                file.string(), version, format::version);
}

Manifest read_manifest(const Path& folder) {
  const Path path = folder / format::manifest_name;
  try {
    const auto json = nlohmann::json::parse(MappedFile(path).text());
    check_version(path, json.at("version").get<uint64_t>());
    return json.get<Manifest>();
  } catch (const nlohmann::json::exception& problem) {
    throw Error("{}: damaged ({}); delete this file to read the logs without it", path.string(),
                std::strchr(problem.what(), ' ') + 1);
  }
}

void write_manifest(const Path& folder, const Manifest& manifest) {
  nlohmann::json json = manifest;
  json["format"] = "rankscope";
  json["version"] = format::version;
  write_file(folder / format::manifest_name,
             json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

}  // namespace rankscope::logs
