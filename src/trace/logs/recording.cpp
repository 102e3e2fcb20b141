#include "trace/logs/recording.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "base/sharing.hpp"
#include "base/text.hpp"
#include "format/trace_files.hpp"
#include "trace/logs/joined_jobs.hpp"
#include "trace/logs/manifest.hpp"
#include "trace/logs/recent_files.hpp"

namespace rankscope::logs {
namespace {

using namespace std::chrono_literals;

Path ring_beside_log(const Process& process) {
  const Path name = Path(process.definitions.ring).filename();
  return process.log.file.parent_path() / (name.empty() ? format::ring_extension : name);
}

/// `latest` is the last real time that any process has written to its log.
bool is_running(const Process& process, uint64_t latest) {
  static const std::string pid_space = own_pid_space();
  const Definitions& about = process.definitions;
  if (process.has_exited()) return false;
  if (about.pid_space == pid_space) {
    // The ring's name is unique, so it tells the process from a later one with the same id.
    const Path folder = fmt::format("/proc/{}", about.pid);
    const std::string maps = read_if_possible(folder / "maps");
    if (!maps.empty()) return maps.find(Path(about.ring).filename().string()) != std::string::npos;
    if (read_if_possible(folder / "cmdline").empty()) return false;  // gone, or a zombie
  }
  const Path beside_log = ring_beside_log(process);
  std::error_code problem;
  const bool ring_was_moved = process.log.has_ring && exists(beside_log, problem) &&
                              Path(about.ring).parent_path().filename() !=
                                  weakly_canonical(beside_log, problem).parent_path().filename();
  if (ring_was_moved || process.log.status.stop_signal != 0 ||
      process.log.status.has(format::Status::aborted))
    return false;
  // A running recorder writes twice a second. Its host's clock may be some minutes off.
  const auto written =
      last_write_time(process.log.newest_file.empty() ? process.log.file : process.log.newest_file, problem);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto heard = static_cast<double>(about.readings.back().realtime) * 1ns;
  return !problem && std::chrono::abs(std::filesystem::file_time_type::clock::now() - written) < 5s &&
         std::chrono::abs(now - heard) < 10min && static_cast<double>(latest) * 1ns - heard < 5s;
}

void add_ring_if_any(Process& process, std::span<const uint8_t> log) {
  if (process.definitions.exit_ticks || process.log.status.write_error != 0) return;
  const Path beside_log = ring_beside_log(process);
  // Its keeper may move it between the first two looks.
  for (const Path& ring : {beside_log, Path(process.definitions.ring), beside_log}) {
    try {
      add_ring(process.log, MappedFile(ring).bytes());
    } catch (const Error&) {
      continue;  // it went with its node, or the process has just ended
    }
    process.definitions = read_definitions(process.log, log);
    return;
  }
}

struct FileResult {
  std::vector<Process> processes;
  std::string warning;
  uint64_t bytes = 0;
};

FileResult read_file(const Path& path, Check check) {
  FileResult result;
  const MappedFile file(path);
  result.bytes = file.bytes().size();
  LogFile scanned = scan_log(path, file.bytes(), check);
  std::vector<Process> all;
  uint64_t latest = 0;
  for (ProcessLog& log : scanned.processes) {
    Process& process = all.emplace_back(Process{std::move(log)});
    if (process.log.start_ended) result.bytes += add_recent_files(process.log);
    process.definitions = read_definitions(process.log, file.bytes());
    add_ring_if_any(process, file.bytes());
    if (!process.definitions.readings.empty())
      latest = std::max(latest, process.definitions.readings.back().realtime);
  }
  bool harmless = false;
  for (Process& process : all) {
    process.running = !process.definitions.readings.empty() && is_running(process, latest);
    // A write that is under way, that failed, or that a kill interrupted, leaves part of a chunk.
    harmless |=
        scanned.cut_short && (process.running || process.log.has_ring || process.log.status.write_error != 0);
  }
  for (Process& process : all) {
    // Whose chunk it was is not known, but one that got out of a shared log has a gap in a stream if it was.
    const bool got_out =
        all.size() > 1 && scanned.cut_short && (process.has_exited() || process.flushed_at_end());
    process.damaged = scanned.first_damage && !harmless && !got_out;
    if (!process.definitions.readings.empty()) result.processes.push_back(std::move(process));
  }
  if (scanned.first_damage && !harmless)
    result.warning = fmt::format("{}: {} at byte {}", path.string(),
                                 scanned.cut_short ? "cut short" : "damaged", *scanned.first_damage);
  else if (result.processes.empty())
    result.warning =
        fmt::format("{}: cut short at byte {}, before its first record", path.string(), result.bytes);
  return result;
}

/// Any tool that a script runs may have been recorded for its threads. Such a process counts only if none has
/// more to show.
void drop_bystanders(std::vector<Process>& processes) {
  const auto merit = [](const Process& process) {
    int members = 0;
    for (const auto& [id, stream] : process.log.streams) {
      using enum format::Content;
      if (stream.content == calls || stream.content == states || stream.content == mesh ||
          stream.content == probes)
        return 2;
      members += stream.content == threads ? 1 : 0;
    }
    return !process.definitions.began_for_threads ? 2 : members > 1 ? 1 : 0;
  };
  int best = 0;
  for (const Process& process : processes) best = std::max(best, merit(process));
  std::erase_if(processes, [&](const Process& process) { return merit(process) < best; });
}

/// Where launchers give no job name, the nth process to claim a rank belongs to the nth job of that size.
std::vector<Job> sort_into_jobs(std::vector<Process> processes, std::vector<std::string>& warnings) {
  std::ranges::stable_sort(processes, {},
                           [](const Process& p) { return p.definitions.readings.front().realtime; });
  const auto largest_job = static_cast<int64_t>(65'536 + 1024 * processes.size());
  std::vector<Job> jobs;
  std::map<std::pair<std::string, int64_t>, std::vector<size_t>> jobs_by_name;
  for (Process& process : processes) {
    const Definitions& about = process.definitions;
    const int64_t rank = std::max<int64_t>(about.rank, 0);
    const int64_t size = about.size > 0 ? about.size : std::min(rank, largest_job) + 1;
    if (rank >= size || size > largest_job) {
      warnings.push_back(fmt::format("{}: left out; it claims rank {} of {}, but the trace has only {}",
                                     process.log.file.string(), rank, size,
                                     show_count(std::ssize(processes), "log")));
      continue;
    }
    auto& namesakes = jobs_by_name[{about.job, size}];
    auto open = std::ranges::find_if(namesakes, [&](size_t job) { return !jobs[job].ranks.contains(rank); });
    if (open == namesakes.end()) {
      open = namesakes.insert(open, jobs.size());
      jobs.push_back({static_cast<size_t>(size)});
    }
    jobs[*open].ranks.emplace(rank, std::move(process));
  }
  return jobs;
}

}  // namespace

std::string own_pid_space() {
  std::error_code ignored;
  return fmt::format("{} {}", trimmed(read_if_possible("/proc/sys/kernel/random/boot_id")),
                     std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string());
}

uint64_t Process::calls() const {
  uint64_t total = log.status.lost_calls;
  for (const auto& [id, stream] : log.streams)
    total += stream.content == format::Content::calls ? stream.calls : 0;
  return total;
}

bool Process::flushed_at_end() const {
  const format::Status& status = log.status;
  if (!status.has(format::Status::flushed)) return false;
  // It may have handled a fault and lived on, and then it has read the clock twice a second since.
  const auto is_later = [&](const ClockReading& reading) { return reading.ticks > status.crash_ticks; };
  return status.has(format::Status::aborted) || status.stop_signal != 0 ||
         std::ranges::count_if(definitions.readings, is_later) <= 4;
}

bool Process::lacks_last_calls() const {
  if (running || has_exited() || log.status.write_error != 0 || flushed_at_end()) return false;
  return log.ring_slots < std::max(log.status.ring_slots, 1U) ||
         log.status.has(format::Status::slots_in_memory);
}

std::vector<Process> scan_processes(const Path& log) { return read_file(log, Check::definitions).processes; }

bool ProgressWatch::has_progressed_in(const Path& log) {
  const MappedFile file(log);
  const size_t size = file.bytes().size();
  // Only ranks that get on write so much.
  constexpr size_t most = 64 * format::slot_size;
  // A recent file may have been replaced.
  const size_t read = log.extension() == format::recent_extension ? 0 : std::exchange(sizes_[log], size);
  const size_t from =
      std::max(read - std::min(read, sizeof(format::ChunkHeader)), size - std::min(size, most));
  const auto found = completed_calls(file.bytes().subspan(std::min(from, size)));
  bool has_changed = found.empty() && size > read + most;
  for (const auto& [process, calls] : found) {
    has_changed |= calls >= calls_[process];
    calls_[process] = std::max(calls_[process], calls + 1);
  }
  return has_changed;
}

bool ProgressWatch::has_progressed(const Path& folder) {
  const Path lively = std::exchange(lively_, {});
  if (!lively.empty() && has_progressed_in(lively)) {
    lively_ = lively;
    return true;
  }
  std::vector<Path> logs = log_files(folder);
  std::ranges::move(files_in(folder, format::recent_extension), std::back_inserter(logs));
  for (const Path& log : logs)
    if (has_progressed_in(log)) lively_ = log;
  return logs.empty() || !lively_.empty();
}

Recording scan_recording(const Path& folder, Check check) {
  const std::vector<Path> files = from_leader([&] { return log_files(folder); });
  Progress progress("Checking logs", files.size());
  auto results = share_out(files.size(), [&](size_t index) {
    FileResult result = read_file(files[index], check);
    progress.advance(1);
    return result;
  });
  Recording recording;
  std::vector<Process> processes;
  constexpr int most_named = 5;
  int damaged = 0;
  for (FileResult& result : results) {
    std::ranges::move(result.processes, std::back_inserter(processes));
    recording.log_bytes += result.bytes;
    if (!result.warning.empty() && ++damaged <= most_named) recording.warnings.push_back(result.warning);
  }
  if (damaged > most_named)
    recording.warnings.push_back(fmt::format("{} more logs are damaged", damaged - most_named));
  drop_bystanders(processes);
  recording.jobs = sort_into_jobs(std::move(processes), recording.warnings);
  join_jobs(recording.jobs);
  return recording;
}

}  // namespace rankscope::logs
