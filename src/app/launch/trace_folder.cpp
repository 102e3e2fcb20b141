#include "app/launch/trace_folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "app/launch/process_tree.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "format/launcher_environment.hpp"
#include "format/log.hpp"
#include "format/probe_plan.hpp"
#include "format/trace_files.hpp"

namespace rankscope::launch {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* lock_name = ".preparing";

/// Making a folder is atomic on every file system, where flock is not.
class FolderLock {
 public:
  explicit FolderLock(const Path& folder) : lock_(folder / lock_name) {}
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    std::error_code ignored;
    if (held_) fs::remove(lock_, ignored);
  }

  bool try_lock() {
    std::error_code problem;
    held_ = create_directory(lock_, problem);
    if (problem && problem != std::errc::file_exists)
      throw Error("{}: cannot write: {}", lock_.parent_path().string(), problem.message());
    held_ = held_ || std::chrono::steady_clock::now() - began_ > 30s;  // its holder was killed
    return held_;
  }

 private:
  Path lock_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  bool held_ = false;
};

bool is_prepared_for(const Path& folder, const std::string& launch) {
  try {
    return !launch.empty() && logs::read_manifest(folder).launch == launch &&
           !exists(folder / format::symbols_name);
  } catch (const Error&) {
    return false;
  }
}

void remove_trace_files(const Path& folder) {
  for (const Path& log : logs::log_files(folder)) fs::remove(log);
  for (const Path& ring : files_in(folder, format::ring_extension)) fs::remove(ring);
  for (const char* name : {format::index_name, format::symbols_name, format::manifest_name,
                           format::forwarding_name, format::probe_plan_name})
    fs::remove(folder / name);
}

void make_room(const Path& folder, bool force) {
  const auto is_lock = [](const fs::directory_entry& entry) { return entry.path().filename() == lock_name; };
  if (std::all_of(fs::directory_iterator(folder), fs::directory_iterator(), is_lock)) return;
  if (!logs::is_trace(folder))
    throw Error(
        "{}: is not empty and is not a trace, so even --force leaves it alone; choose another name with -o",
        folder.string());
  if (!force)
    throw Error("{}: a trace is already there; choose another name with -o, or replace it with --force",
                folder.string());
  remove_trace_files(folder);
}

/// Hydra's only name for a job is the address at which its proxies reach the launcher.
std::string hydra_address() {
  constexpr int generations = 8;
  pid_t process = getppid();
  for (int step = 0; step < generations && process > 1; ++step, process = parent_of(process)) {
    const std::string command = read_if_possible(fmt::format("/proc/{}/cmdline", process));
    const auto words = split(command, '\0');
    const auto flag = std::ranges::find(words, "--control-port");
    if (flag != words.end() && flag + 1 != words.end()) return std::string(flag[1]);
  }
  return "";
}

}  // namespace

std::string launch_name() {
  std::string text = hydra_address() + format::launcher_job() + std::to_string(format::launcher_size());
  for (const char* name : {"OMPI_MCA_orte_precondition_transports", "SLURM_JOB_ID", "SLURM_STEP_ID"})
    text += fmt::format(" {}", format::first_variable({name}));
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

Path default_folder(bool numbered) {
  Path folder = "rankscope.trace";
  for (int number = 2; numbered && exists(folder); ++number)
    folder = fmt::format("rankscope-{}.trace", number);
  return folder;
}

void prepare_folder(const Path& folder, const logs::Manifest& manifest, bool force,
                    std::string_view probe_plan) {
  std::error_code problem;
  create_directories(folder, problem);
  if (!is_directory(folder))
    throw Error("{}: cannot make this folder: {}", folder.string(), problem.message());
  for (FolderLock lock(folder); !is_prepared_for(folder, manifest.launch);
       std::this_thread::sleep_for(10ms)) {
    if (!lock.try_lock()) continue;
    if (is_prepared_for(folder, manifest.launch)) return;
    make_room(folder, force);
    // The manifest comes last, since it tells other ranks that they may start.
    if (!probe_plan.empty()) write_file(folder / format::probe_plan_name, probe_plan);
    return logs::write_manifest(folder, manifest);
  }
}

void discard_folder(const Path& folder) {
  std::error_code ignored;
  fs::remove(folder / format::manifest_name, ignored);
  fs::remove(folder / format::probe_plan_name, ignored);
  fs::remove(folder, ignored);
}

}  // namespace rankscope::launch
