#include "features/common/target.hpp"

#include <cstring>
#include <set>

#include "base/error.hpp"
#include "features/common/feature.hpp"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

std::set<Path> real_paths(const std::vector<Path>& paths) {
  std::set<Path> real;
  for (const Path& path : paths) real.insert(weakly_canonical(path));
  return real;
}

/// A folder is replaced only if it holds nothing but a trace in the format that is being written.
void check_folder(const Target& target) {
  const Path& folder = target.path;
  if (target.replaceable == nullptr)
    throw Error("{}: not replaced, because it is a folder; choose another {}", folder.string(),
                target.option);
  const std::set<Path> replaceable = real_paths(target.replaceable(folder));
  for (const auto& entry : fs::recursive_directory_iterator(folder))
    if (!is_directory(entry.symlink_status()) && !replaceable.contains(weakly_canonical(entry.path())))
      throw Error("{}: not replaced, because {} is no part of an earlier export; choose another {}",
                  folder.string(), entry.path().string(), target.option);
}

void check_existing(const Target& target, const Request& request) {
  const std::string name = target.path.string();
  const fs::file_status existing = symlink_status(target.path);
  if (!exists(existing)) return;
  if (!request.arguments.has("force"))
    throw Error("{}: already exists; choose another {}, or add --force to replace it", name, target.option);
  if (is_directory(existing))
    check_folder(target);
  else if (!is_regular_file(existing))
    throw Error("{}: not replaced, because it is neither a plain file nor a folder", name);
  std::set<Path> inputs;
  for (const Run& run : request.runs) inputs.merge(real_paths(trace_files(run.name, request.arguments)));
  for (const Path& file : files_under(target.path))
    if (inputs.contains(weakly_canonical(file)))
      throw Error("{}: not replaced, because the trace is read from it; choose another {}", name,
                  target.option);
}

template <class Action>
void naming_target(const Target& target, const Action& action) {
  try {
    action();
  } catch (const fs::filesystem_error& problem) {
    throw Error("{}: cannot write: {}", target.path.string(), problem.code().message());
  }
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

}  // namespace

void check_target(const Target& target, const Request& request) {
  naming_target(target, [&] { check_existing(target, request); });
}

void write_target(const Target& target, const Request& request,
                  const std::function<void(const Path&)>& write) {
  naming_target(target, [&] {
    check_existing(target, request);
    const Staging staging(target.path);
    write(staging.path());
    check_existing(target, request);  // writing may have taken minutes
    staging.commit();
  });
}

std::vector<Path> files_under(const Path& path) {
  if (!is_directory(symlink_status(path))) return {path};
  std::vector<Path> files;
  for (const auto& entry : fs::recursive_directory_iterator(path))
    if (!is_directory(entry.symlink_status())) files.push_back(entry.path());
  return files;
}

void add_save_options(std::vector<Option>& options, std::string help) {
  options.push_back({.name = "save", .value_name = "FILE", .help = std::move(help), .writes_file = true});
  options.push_back({"force", "", "Let --save replace a file"});
}

Target save_target(const Request& request) {
  const Path path = request.arguments.text("save").value_or("");
  if (path.empty() || path == "-") throw Error("--save needs the name of a file");
  return {"--save", path};
}

}  // namespace rankscope
