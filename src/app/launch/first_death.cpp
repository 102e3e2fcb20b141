#include "app/launch/first_death.hpp"

#include <sys/inotify.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "format/trace_files.hpp"
#include "trace/logs/recording.hpp"

namespace rankscope::launch {
namespace {

/// The place of each file in the order of closing.
std::map<Path, size_t> closed_files(int events) {
  std::map<Path, size_t> order;
  std::array<char, 4096> buffer{};
  size_t count = 0;
  for (ssize_t size = 0; (size = read(events, buffer.data(), buffer.size())) > 0;) {
    inotify_event event{};
    for (size_t at = 0; at < static_cast<size_t>(size); at += sizeof event + event.len) {
      std::memcpy(&event, &buffer[at], sizeof event);
      if (event.len > 0) order[&buffer[at + sizeof event]] = count++;
    }
  }
  return order;
}

void note_sigkill(const logs::Process& process) {
  format::Status status = process.log.status;
  if (process.running || process.damaged || process.definitions.exit_ticks || status.signal != 0 ||
      process.log.status_position == 0)
    return;
  status.signal = SIGKILL;
  status.crash_ticks = std::max(process.log.alive_ticks, process.definitions.readings.back().ticks);
  const format::ChunkHeader header = format::sealed(
      {.size = sizeof status, .process = process.log.id, .kind = format::ChunkKind::status}, &status);
  std::fstream log(process.log.file, std::ios::in | std::ios::out | std::ios::binary);
  log.seekp(static_cast<std::streamoff>(process.log.status_position));
  log.write(reinterpret_cast<const char*>(&header), sizeof header);
  log.write(reinterpret_cast<const char*>(&status), sizeof status);
}

}  // namespace

DeathWatch::DeathWatch(Path folder, const Path& rings)
    : folder_(std::move(folder)), events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  inotify_add_watch(events_, folder_.c_str(), IN_CLOSE_WRITE);
  inotify_add_watch(events_, rings.c_str(), IN_CLOSE_WRITE);
}

DeathWatch::~DeathWatch() { close(events_); }

void DeathWatch::note_first_death(int wait_status) const {
  // MPICH's launcher exits with the rank's signal, and others as a shell would.
  const int code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0;
  if (code != SIGKILL && code != 128 + SIGKILL) return;
  const auto order = closed_files(events_);
  const logs::Recording recording = logs::scan_recording(folder_, logs::Check::definitions);
  if (recording.jobs.empty()) return;
  const logs::Job& job = recording.jobs.back();
  std::map<size_t, const logs::Process*> deaths;
  for (const auto& [rank, process] : job.ranks) {
    // Its log may be the whole node's.
    const Path own = process.definitions.ring.empty() ? process.log.file : Path(process.definitions.ring);
    if (const auto closed = order.find(own.filename()); closed != order.end())
      deaths[closed->second] = &process;
  }
  if (!deaths.empty() && deaths.size() == job.size) note_sigkill(*deaths.begin()->second);
}

void note_own_death(const Path& folder, int rank, int wait_status) {
  if (!WIFSIGNALED(wait_status) || WTERMSIG(wait_status) != SIGKILL) return;
  utsname system{};
  uname(&system);
  std::optional<logs::Process> latest;
  const auto start_of = [](const logs::Process& process) {
    return process.definitions.readings.front().realtime;
  };
  for (const Path& log : files_in(folder, format::log_extension)) {
    if (!log.filename().string().starts_with(std::string(system.nodename) + "-")) continue;
    for (logs::Process& process : logs::scan_processes(log))
      if (process.definitions.rank == rank && (!latest || start_of(process) > start_of(*latest)))
        latest = std::move(process);
  }
  if (latest) note_sigkill(*latest);
}

}  // namespace rankscope::launch
