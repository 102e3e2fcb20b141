#include "commands/export.hpp"

#include <cstring>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "commands/formats.hpp"
#include "commands/open_trace.hpp"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const OutputFormat& format : output_formats()) names.push_back(format.name);
  return names;
}

const OutputFormat& chosen_format(const Arguments& arguments) {
  const auto name = arguments.choice("as", format_names());
  if (!name) throw Error("export needs --as FORMAT, which is {}", show_list(format_names(), "or"));
  return *std::ranges::find(output_formats(), *name, &OutputFormat::name);
}

Path chosen_target(const Arguments& arguments) {
  std::string name = arguments.text("output").value_or("");
  if (name.empty()) throw Error("export needs -o PATH, to say where to write");
  if (name == "-")
    throw Error("export cannot write to standard output; give -o the name of a file or folder");
  while (name.size() > 1 && name.ends_with('/')) name.pop_back();
  return name;
}

bool holds_an_event(const Run& run) {
  return std::ranges::any_of(run.selection.ranks(), [&](int number) {
    const Rank& rank = run.trace.ranks[number];
    return std::ranges::any_of(rank.calls,
                               [&](const Call& call) { return run.selection.touches(number, call); }) ||
           std::ranges::any_of(rank.readings, [&](const Reading& reading) {
             return run.selection.contains(number, reading.time);
           });
  });
}

/// `path` itself, unless it is a folder.
std::vector<Path> files_under(const Path& path) {
  if (!is_directory(symlink_status(path))) return {path};
  std::vector<Path> files;
  for (const auto& entry : fs::recursive_directory_iterator(path))
    if (!is_directory(entry.symlink_status())) files.push_back(entry.path());
  return files;
}

std::set<Path> real_paths(const std::vector<Path>& paths) {
  std::set<Path> real;
  for (const Path& path : paths) real.insert(weakly_canonical(path));
  return real;
}

/// A folder is replaced only if it holds nothing but a trace in the format that is being written.
void check_folder(const Path& folder, const OutputFormat& format) {
  std::set<Path> replaceable;
  for (const InputFormat& input : input_formats())
    if (lower_case(input.name) == format.name) replaceable = real_paths(input.recognise(folder));
  for (const auto& entry : fs::recursive_directory_iterator(folder))
    if (!is_directory(entry.symlink_status()) && !replaceable.contains(weakly_canonical(entry.path())))
      throw Error("{}: not replaced, because {} is no part of an earlier export; choose another -o",
                  folder.string(), entry.path().string());
}

void check_target(const Path& target, const OutputFormat& format, const Request& request) {
  const fs::file_status existing = symlink_status(target);
  if (!exists(existing)) return;
  if (!request.arguments.has("force"))
    throw Error("{}: already exists; choose another -o, or add --force to replace it", target.string());
  if (is_directory(existing))
    check_folder(target, format);
  else if (!is_regular_file(existing))
    throw Error("{}: not replaced, because it is neither a plain file nor a folder", target.string());
  const std::set<Path> inputs = real_paths(trace_files(request.run().name));
  for (const Path& file : files_under(target))
    if (inputs.contains(weakly_canonical(file)))
      throw Error("{}: not replaced, because the trace is read from it; choose another -o", target.string());
}

/// A folder beside the target in which to write, so that the target appears whole or not at all.
class Staging {
 public:
  explicit Staging(Path target) : target_(std::move(target)), folder_(target_.string() + ".part-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr)
      throw Error("{}: cannot write: {}", target_.string(), std::strerror(errno));
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  /// It has the target's name, from which a writer may take a hint such as ".gz".
  Path path() const { return folder_ / target_.filename(); }

  void commit() const {
    // A rename replaces only a file by a file.
    if (exists(target_) && (is_directory(target_) || is_directory(path())))
      fs::rename(target_, path().string() + ".old");
    fs::rename(path(), target_);
  }

 private:
  Path target_;
  std::string folder_;
};

Table written_table(const Run& run, const OutputFormat& format, const Path& target) {
  const std::vector<Path> files = files_under(target);
  uintmax_t bytes = 0;
  for (const Path& file : files) bytes += file_size(file);
  const Interval window = run.selection.window().within({0, run.trace.duration});
  return {.name = "written",
          .title = "Written",
          .fields = {{"path"},
                     {"format"},
                     {"files", Unit::count},
                     {"bytes", Unit::bytes},
                     {"ranks", Unit::count},
                     {"duration_s", Unit::seconds}},
          .rows = {{target.string(), format.name, files.size(), bytes, run.selection.ranks().size(),
                    seconds(window.length())}},
          .is_record = true};
}

Report export_trace(const Request& request) {
  const Run& run = request.run();
  const OutputFormat& format = chosen_format(request.arguments);
  const Path target = chosen_target(request.arguments);
  if (!holds_an_event(run))
    throw Error("{}: the selection holds no event, so there is nothing to export; the trace lasts {}",
                run.name, show_seconds(seconds(run.trace.duration)));
  try {
    check_target(target, format, request);
    const Staging staging(target);
    auto warnings = format.write(run.trace, run.selection, staging.path());
    check_target(target, format, request);  // writing may have taken minutes
    staging.commit();
    return {.tables = {written_table(run, format, target)}, .warnings = std::move(warnings)};
  } catch (const fs::filesystem_error& problem) {
    throw Error("{}: cannot write: {}", target.string(), problem.code().message());
  }
}

}  // namespace

Command export_command() {
  return {"export",
          "Write the trace, or a part of it, for another tool",
          export_trace,
          {{"as", "FORMAT", show_list(format_names(), "or")},
           {"output", "PATH", "The file or folder to make", 'o'},
           {"force", "", "Replace a file, or an earlier export, of that name"}}};
}

}  // namespace rankscope
