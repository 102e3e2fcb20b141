#include "app/commands/open_trace.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/loading.hpp"
#include "base/secrets.hpp"
#include "base/sharing.hpp"
#include "base/text.hpp"
#include "features/common/feature.hpp"
#include "features/common/table_options.hpp"
#include "format/trace_files.hpp"
#include "interchange/table/reader.hpp"
#include "trace/index/index.hpp"
#include "trace/logs/manifest.hpp"
#include "trace/logs/native.hpp"

namespace rankscope {
namespace {

struct Source {
  Path path;
  std::vector<Path> files;
  const InputFormat* format = nullptr;  ///< null for our own
  bool is_run = true;
  std::optional<table::Header> header;  ///< of a table
};

/// The recorded trace that `path` names, by its folder or by one of its own files.
std::optional<Path> own_folder(const Path& path) {
  if (logs::is_trace(path)) return path;
  const Path name = path.filename();
  const bool ours = name == format::manifest_name || name == format::symbols_name ||
                    name == format::index_name || name.extension() == format::log_extension ||
                    name.extension() == format::ring_extension;
  const Path folder = path.has_parent_path() ? path.parent_path() : ".";
  return ours && is_regular_file(path) && logs::is_trace(folder) ? std::optional(folder) : std::nullopt;
}

/// The file to name in place of one that only goes with another tool's trace.
std::optional<Path> main_file_beside(const Path& path) {
  const Path extension = path.extension();
  const std::string stem = Path(path).replace_extension();
  std::vector<Path> candidates;
  if (extension == ".pcf" || extension == ".row") candidates = {stem + ".prv", stem + ".prv.gz"};
  if (extension == ".def" || extension == ".evt")
    candidates = {stem + ".otf2", path.parent_path().string() + ".otf2"};
  std::error_code problem;
  for (const Path& candidate : candidates)
    if (is_regular_file(candidate, problem)) return candidate;
  return std::nullopt;
}

/// In the order in which they are tried.
const std::vector<Importer>& importers() {
  static const std::vector<Importer> sorted = [] {
    std::vector<Importer> all = of_all_features(&Feature::importers);
    std::ranges::stable_sort(all, {}, &Importer::sign);
    return all;
  }();
  return sorted;
}

Source identify(const Path& path, const Arguments& arguments) {
  std::error_code problem;
  if (!exists(status(path, problem))) throw Error("{}: {}", path.string(), problem.message());
  if (const auto folder = own_folder(path)) return {*folder, native_files(*folder)};
  // Opening it tells a file that may not be read, or a pipe, from one of an unknown format.
  const bool empty = is_directory(path) ? is_empty(path, problem) : MappedFile(path).bytes().empty();
  std::vector<std::string> names = {"the folder that 'rankscope record' writes"};
  std::vector<const table::Layout*> layouts;
  for (const Importer& importer : importers())
    if (importer.format.layout != nullptr) layouts.push_back(importer.format.layout);
  const table::Choices choices = table_choices(arguments);
  std::optional<table::Header> header;
  for (const auto& [sign, format, is_run] : importers()) {
    if (format.layout == layouts.front()) header = table::find_header(path, layouts, choices);
    if (header && header->layout == format.layout) return {path, {path}, &format, is_run, header};
    if (format.layout == nullptr)
      if (auto files = format.recognise(path); !files.empty())
        return {path, std::move(files), &format, is_run};
    names.push_back(format.name);
  }
  if (const auto file = main_file_beside(path))
    throw Error("{}: only a part of a trace; name {} instead", path.string(), file->string());
  table::refuse_if_table(path, layouts, choices);
  throw Error("{}: not a trace{}; rankscope reads {}", path.string(), empty ? ", for it is empty" : "",
              show_list(names));
}

/// A small trace is read about as fast as its index, which would only clutter the cache.
bool is_worth_an_index(const std::vector<Path>& files) {
  constexpr uintmax_t smallest = 1 << 20;
  uintmax_t total = 0;
  for (const Path& file : files) {
    std::error_code problem;
    const uintmax_t size = file_size(file, problem);
    total += problem ? 0 : size;
  }
  return total > smallest;
}

/// Other tools, and earlier releases, store the command as it was typed.
Trace with_secrets_hidden(Trace trace) {
  for (auto& [name, value] : trace.properties)
    if (name == "command") value = line_without_secrets(value);
  return trace;
}

}  // namespace

Trace open_trace(const Path& path, const Arguments& arguments) {
  const Source source = identify(path, arguments);
  const auto job = arguments.integer("job", 1, INT32_MAX);
  if (source.format == nullptr)
    return through_index(
        {source.path, source.files, std::to_string(job.value_or(0)), source.path / format::index_name}, [&] {
          return with_secrets_hidden(read_native(source.path, job, of_all_features(&Feature::streams)));
        });
  if (job.value_or(1) != 1) throw Error("--job: {} holds only one job", path.string());
  const auto read = [&] {
    if (!source.header) return with_secrets_hidden(source.format->read(path));
    table::Reader reader(path, *source.header, table_choices(arguments));
    return source.format->read_table(reader);
  };
  const std::string variant = table_words(arguments);
  const bool is_indexed = is_worth_an_index(source.files);
  if (const Path cache = cache_folder(); !cache.empty()) spmd::use_folders({cache});
  // Other tools' files are read whole, so under rankscope-mpi the others wait for the leader's index.
  if (spmd::size() > 1)
    for_own_share(1, [&](size_t) {
      if (is_indexed) through_index({path, source.files, variant}, read);
    });
  const spmd::Alone alone;
  return is_indexed ? through_index({path, source.files, variant}, read) : read();
}

bool is_run(const Path& path, const Arguments& arguments) { return identify(path, arguments).is_run; }

std::vector<Path> trace_files(const Path& path, const Arguments& arguments) {
  Source source = identify(path, arguments);
  if (source.format == nullptr) source.files.push_back(source.path / format::symbols_name);
  return source.files;
}

}  // namespace rankscope
