// Can a trace be written there, and where would its rings go?
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cstring>

#include "app/doctor/checks.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/ring.hpp"

namespace rankscope::doctor {
namespace {

constexpr const char* another_folder = "record into another folder, with -o";

/// `record` makes the folders that are missing.
Path nearest_existing(Path path) {
  std::error_code ignored;
  path = absolute(path);
  while (!exists(path, ignored) && path.has_relative_path()) path = path.parent_path();
  return canonical(path);
}

std::string file_system_type(const Path& folder) {
  struct stat about{};
  stat(folder.c_str(), &about);
  const std::string device = fmt::format("{}:{}", major(about.st_dev), minor(about.st_dev));
  const std::string mounts = read_if_possible("/proc/self/mountinfo");
  for (const std::string_view line : split(mounts, '\n'))
    if (const size_t type = line.find(" - "); type != std::string::npos && split(line, ' ').at(2) == device)
      return std::string(split(line.substr(type + 3), ' ').front());
  return "of unknown type";
}

Check check_file_system(const Path& folder) {
  const std::string type = file_system_type(folder);
  if (recorder::on_network_file_system(folder.c_str()))
    return {"file system", Status::ok, type + ", on the network"};
  if (type == "tmpfs" || type == "ramfs")
    return {"file system", Status::limited, type + ", in this host's memory",
            "record to a disk, or the trace takes memory from the job"};
  return {"file system", Status::ok, type + ", local",
          "for a job on several hosts, record into a folder that they all see"};
}

Check check_space(const Path& folder) {
  constexpr uintmax_t ample = uintmax_t{1} << 30;
  const uintmax_t available = space(folder).available;
  const std::string found = show_bytes(static_cast<double>(available));
  if (available >= ample) return {"free space", Status::ok, found};
  return {"free space", available < format::slot_size ? Status::failed : Status::limited, found,
          std::string("make room, or ") + another_folder};
}

Check check_rings(const Path& trace) {
  recorder::ring::create(trace.c_str(), fmt::format("rankscope-doctor-{}", getpid()).c_str());
  recorder::ring::add_slot();
  const Path ring = recorder::ring::path();
  std::error_code ignored;
  const bool is_mapped = file_size(ring, ignored) == format::slot_size;
  recorder::ring::remove();

  const std::string advice = fmt::format("set {} to a local folder with room", format::ring_variable);
  if (!is_mapped)
    return {"rings", Status::limited, "only in memory, so a killed rank loses its last calls", advice};
  const std::string place =
      ring.parent_path() == trace ? "beside the logs" : "in " + ring.parent_path().string();
  const Path chosen = format::first_variable({format::ring_variable});
  if (!chosen.empty() && !equivalent(chosen, ring.parent_path(), ignored))
    return {"rings", Status::limited, fmt::format("{}, since {} cannot be written", place, chosen.string()),
            advice};
  return {"rings", Status::ok, place};
}

}  // namespace

Checks check_storage(const Path& folder) {
  const Path existing = nearest_existing(folder);
  std::string trial = existing / ".rankscope-doctor-XXXXXX";
  if (mkdtemp(trial.data()) == nullptr) {
    const std::string reason = std::strerror(errno);
    return {{"folder", Status::failed, fmt::format("{} cannot be written: {}", existing.string(), reason),
             another_folder},
            check_file_system(existing)};
  }
  const Check rings = check_rings(trial);
  rmdir(trial.c_str());
  Check writable{"folder", Status::ok, existing.string() + " can be written"};
  // A trace's own folder is for `record` to make.
  const Path needed = folder.extension() == ".trace" ? absolute(folder).parent_path() : folder;
  if (std::error_code ignored; !exists(needed, ignored))
    writable = {"folder", Status::limited,
                fmt::format("{} does not exist; {}", folder.string(), writable.found),
                "check its spelling, and that its file system is mounted"};
  return {writable, check_file_system(existing), check_space(existing), rings};
}

}  // namespace rankscope::doctor
