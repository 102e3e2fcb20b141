#include "app/launch/trace_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/probe_plan.hpp"
#include "format/trace_files.hpp"
#include "trace/logs/recording.hpp"
#include "trace/model/index_place.hpp"

namespace rankscope::launch {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* lock_ending = ".preparing";

/// One for a name and all its numbered forms. Making a folder is atomic on every file system, where flock is
/// not.
class NameLock {
 public:
  explicit NameLock(const Path& folder)
      : lock_(folder.parent_path() / ("." + folder.filename().string() + lock_ending)) {
    if (access((folder.parent_path() / ".").c_str(), W_OK) != 0 && is_directory(folder))
      lock_ = folder / lock_ending;
  }
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;
  ~NameLock() {
    std::error_code ignored;
    if (held_) fs::remove(lock_, ignored);
  }

  bool try_lock() {
    held_ = mkdir(lock_.c_str(), 0777) == 0;
    if (held_) return true;
    if (errno != EEXIST)
      throw Error("{}: cannot write: {}", absolute(lock_).parent_path().string(), std::strerror(errno));
    std::error_code ignored;
    const auto now = std::chrono::steady_clock::now();
    if (const auto made = last_write_time(lock_, ignored); std::exchange(made_, made) != made)
      first_seen_ = now;
    if (now - first_seen_ < 30s) return false;
    first_seen_ = now;  // its holder was killed
    if (rmdir(lock_.c_str()) != 0 && errno != ENOENT)
      throw Error("{}: cannot remove: {}", lock_.string(), std::strerror(errno));
    return false;
  }

 private:
  Path lock_;
  fs::file_time_type made_;
  std::chrono::steady_clock::time_point first_seen_ = std::chrono::steady_clock::now();
  bool held_ = false;
};

Path numbered(const Path& folder, int number) {
  if (number == 1) return folder;
  const bool has_ending = folder.extension() == ".trace";
  return folder.parent_path() / fmt::format("{}-{}{}",
                                            (has_ending ? folder.stem() : folder.filename()).string(), number,
                                            has_ending ? ".trace" : "");
}

bool is_free(const Path& folder) {
  const auto is_lock = [](const fs::directory_entry& entry) {
    return entry.path().filename() == lock_ending;
  };
  return !exists(symlink_status(folder)) ||
         (is_directory(folder) &&
          std::all_of(fs::directory_iterator(folder), fs::directory_iterator(), is_lock));
}

/// The claim is a trace's first file, and goes only once the manifest is there.
bool holds_other_files(const Path& folder) {
  return is_directory(folder) && !is_free(folder) && !exists(folder / format::claim_name) &&
         !logs::is_trace(folder);
}

bool is_prepared_for(const Path& folder, const std::string& launch) {
  try {
    return !exists(folder / format::symbols_name) && logs::read_manifest(folder).launch == launch;
  } catch (const std::runtime_error&) {
    return false;  // it is someone else's
  }
}

std::optional<Path> find_prepared(const Path& wanted, const std::string& launch) {
  if (launch.empty()) return std::nullopt;
  // A launch takes the first free name, but a run that recorded nothing may have left a gap since.
  constexpr int widest_gap = 8;
  std::error_code ignored;
  for (int number = 1, last = 0; number <= last + widest_gap; ++number) {
    Path folder = numbered(wanted, number);
    if (!exists(symlink_status(folder, ignored))) continue;
    if (is_prepared_for(folder, launch)) return folder;
    last = number;
  }
  return std::nullopt;
}

void write_claim(const Path& folder, const std::string& holder) {
  std::ofstream file(folder /
                     format::claim_name);  // with no temporary name, which would look like a stranger's file
  if (!(file << holder << std::flush))
    throw Error("{}: cannot write: {}", folder.string(), std::strerror(errno));
}

/// A claim from another host counts until it is released, since nothing here can tell whether its run has
/// died.
bool may_be_in_use(const Path& folder) {
  if (exists(folder / format::claim_name)) {
    const std::string holder = read_if_possible(folder / format::claim_name);
    const size_t end = holder.find('\n');
    if (end == std::string::npos || holder.substr(0, end) != logs::own_pid_space()) return true;
    if (!read_if_possible(fmt::format("/proc/{}/cmdline", trimmed(holder.substr(end)))).empty()) return true;
  }
  if (exists(folder / format::symbols_name) && files_in(folder, format::ring_extension).empty()) return false;
  const auto is_running = [](const logs::Job& job) {
    return std::ranges::any_of(job.ranks, [](const auto& rank) { return rank.second.running; });
  };
  return std::ranges::any_of(logs::scan_recording(folder, logs::Check::definitions).jobs, is_running);
}

/// "" if the folder may be taken.
std::string obstacle_at(const Path& folder, bool force) {
  try {
    if (is_free(folder)) return "";
    if (!logs::is_trace(folder)) return "is taken";
    if (!force) return "holds an earlier trace, which only --force replaces";
    return may_be_in_use(folder) ? "belongs to a run that may still be going on" : "";
  } catch (const std::runtime_error&) {
    return "is taken";  // by what we may not read, or by a later release
  }
}

void remove_trace_files(const Path& folder) {
  for (const Path& log : logs::log_files(folder)) fs::remove(log);
  for (const char* extension : {format::ring_extension, format::recent_extension})
    for (const Path& file : files_in(folder, extension)) fs::remove(file);
  for (const char* name :
       {format::index_name, format::manifest_name, format::symbols_name, format::probe_plan_name})
    fs::remove(folder / name);
  fs::remove(IndexPlace{folder / format::index_name}.reports());
}

Claim take_folder(const Path& wanted, const logs::Manifest& manifest, bool force,
                  std::string_view probe_plan) {
  Claim claim{wanted, true, obstacle_at(wanted, force)};
  for (int number = 2;
       !claim.obstacle.empty() && (claim.folder == wanted || exists(symlink_status(claim.folder))); ++number)
    claim.folder = numbered(wanted, number);
  create_directory(claim.folder);
  write_claim(claim.folder, fmt::format("{}\n{}\n", logs::own_pid_space(), getpid()));
  remove_trace_files(claim.folder);
  // The manifest comes last, since it tells other ranks that they may start.
  if (!probe_plan.empty()) write_file(claim.folder / format::probe_plan_name, probe_plan);
  logs::write_manifest(claim.folder, manifest);
  return claim;
}

}  // namespace

Claim claim_folder(const Path& wanted, const logs::Manifest& manifest, bool force,
                   std::string_view probe_plan) {
  Path name = wanted.has_filename() ? wanted : wanted.parent_path();
  if (name.filename() == "." || name.filename() == "..") name = canonical(name);
  if (holds_other_files(name)) {
    Claim claim = claim_folder(name / format::usual_trace_name, manifest, force, probe_plan);
    claim.obstacle = "holds other files";
    return claim;
  }
  if (name.has_parent_path()) create_directories(name.parent_path());
  NameLock lock(name);
  for (auto pause = 5ms;; pause = std::min(2 * pause, 250ms)) {
    if (const auto folder = find_prepared(name, manifest.launch)) return {*folder};
    if (lock.try_lock()) break;
    std::this_thread::sleep_for(pause);
  }
  const auto folder = find_prepared(name, manifest.launch);
  return folder ? Claim{*folder} : take_folder(name, manifest, force, probe_plan);
}

void release_folder(const Path& folder) {
  std::error_code ignored;
  fs::remove(folder / format::claim_name, ignored);
}

void leave_folder_to_job(const Path& folder) { write_claim(folder, "submitted\n"); }

void discard_folder(const Path& folder) {
  std::error_code ignored;
  for (const char* name : {format::manifest_name, format::probe_plan_name, format::claim_name})
    fs::remove(folder / name, ignored);
  fs::remove(folder, ignored);
}

}  // namespace rankscope::launch
