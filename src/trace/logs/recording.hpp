// All the processes in a trace folder, sorted into jobs. The job may still be running.
#pragma once

#include "trace/logs/definitions.hpp"

namespace rankscope::logs {

struct Process {
  ProcessLog log;
  Definitions definitions;
  bool running = false;
  bool damaged = false;

  /// MPI calls made, whether or not they reached the log.
  uint64_t calls() const;

  /// Did it get to the end of `main`, or call `exit`?
  bool has_exited() const { return definitions.exit_ticks || log.status.has(format::Status::exited); }

  /// Did it call MPI_Abort, or get a signal that ends a process, and bring its log up to date then?
  bool flushed_at_end() const;

  /// Is the ring, which had its newest events, missing or not whole? Only for a process that has ended.
  bool lacks_last_calls() const;
};

/// The processes of one MPI_COMM_WORLD, followed by those of the others that it spawned or connected to.
struct Job {
  size_t size = 0;
  std::map<int, Process> ranks;
};

struct Recording {
  std::vector<Job> jobs;  ///< in the order in which they began
  std::vector<std::string> warnings;
  uint64_t log_bytes = 0;
};

/// Processes with the same text here see each other under the same ids.
std::string own_pid_space();

/// Reads all but the calls. Damage gives warnings; only a newer version throws.
Recording scan_recording(const Path& folder, Check check = Check::all);

/// Those of one log, with their events unchecked.
std::vector<Process> scan_processes(const Path& log);

/// Tells whether the ranks of a running job complete calls. It reads only the ends of the logs, and only one
/// log while that shows some.
class ProgressWatch {
 public:
  /// Since the last time. Also true while there is no log yet.
  bool has_progressed(const Path& folder);

 private:
  bool has_progressed_in(const Path& log);

  Path lively_;
  std::map<uint64_t, uint64_t> calls_;  ///< by process, 1 + the most so far
  std::map<Path, size_t> sizes_;
};

}  // namespace rankscope::logs
