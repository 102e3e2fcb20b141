#include "app/launch/collect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "app/launch/record.hpp"
#include "app/launch/trace_folder.hpp"
#include "base/loading.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "format/trace_files.hpp"
#include "trace/logs/addresses.hpp"
#include "trace/logs/source_notes.hpp"

namespace rankscope::launch {
namespace {

using namespace std::chrono_literals;

struct Totals {
  int64_t ranks = 0;
  int64_t missing = 0;
  int64_t running = 0;
  int64_t calls = 0;
  int64_t lost = 0;
  int64_t lost_rings = 0;
  bool cut_short = false;
  bool has_states = false, has_threads = false;
};

Totals totals_of(const logs::Recording& recording) {
  Totals totals;
  for (const logs::Job& job : recording.jobs) {
    totals.ranks += std::ssize(job.ranks);
    totals.missing += static_cast<int64_t>(job.size - job.ranks.size());
    for (const auto& [rank, process] : job.ranks) {
      totals.calls += static_cast<int64_t>(process.calls());
      totals.lost += static_cast<int64_t>(process.log.status.lost_calls);
      totals.running += process.running ? 1 : 0;
      for (const auto& [id, stream] : process.log.streams)
        totals.has_states |= stream.content == format::Content::states;
      totals.has_threads |= process.definitions.began_for_threads;
      totals.cut_short |= !process.running && !process.has_exited();
      totals.lost_rings += process.lacks_last_calls() ? 1 : 0;
    }
  }
  return totals;
}

/// Ranks may outlive their launcher, or this rank, by a moment, and so may the keepers of their rings. Looks
/// at one log at a time. False if there was nobody to wait for.
bool wait_for_stragglers(const logs::Recording& recording) {
  const auto is_awaited = [](const logs::Process& process) {
    return process.running || process.lacks_last_calls();
  };
  std::map<Path, std::set<uint64_t>> awaited;
  for (const logs::Job& job : recording.jobs)
    for (const auto& [rank, process] : job.ranks)
      if (is_awaited(process)) awaited[process.log.file].insert(process.log.id);
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  auto pause = 10ms;
  for (const auto& [log, ids] : awaited) {
    const auto is_late = [&, &ids = ids](const logs::Process& process) {
      return ids.contains(process.log.id) && is_awaited(process);
    };
    while (std::chrono::steady_clock::now() < deadline &&
           std::ranges::any_of(logs::scan_processes(log), is_late))
      std::this_thread::sleep_for(std::exchange(pause, std::min(2 * pause, 320ms)));
  }
  return !awaited.empty();
}

/// For those whose own keepers were killed with them. Other nodes' rings are out of reach.
void fetch_rings(const logs::Recording& recording) {
  std::set<Path> folders;
  for (const logs::Job& job : recording.jobs)
    for (const auto& [rank, process] : job.ranks)
      if (const Path ring = process.definitions.ring;
          !process.running && !process.has_exited() && exists(ring))
        folders.insert(ring.parent_path());
  for (const Path& folder : folders) output_of({parts_folder() / format::ring_keeper_name, folder});
}

std::string what_was_recorded(const Totals& totals) {
  std::string calls = show_count(totals.calls - totals.lost, "MPI call");
  if (!totals.has_states) return totals.calls == 0 && totals.has_threads ? "threads" : calls;
  return totals.calls == 0 ? "states" : calls + " and states";
}

const char* next_command(const Totals& totals, bool unfinished) {
  if (totals.calls == 0 && totals.has_states) return "states";
  return unfinished ? "hang" : "report";
}

std::string why_nothing(const Outcome& outcome) {
  if (const auto& program = outcome.detected.static_program)
    return fmt::format(
        "{} has MPI linked in statically, where preloading cannot reach; link it with the shared MPI library",
        program->string());
  if (outcome.wait_status != 0)
    return "the command failed before any process called MPI_Init in a shared library";
  return "no process called MPI_Init in a shared library. If the program does use MPI, it is linked "
         "statically, or was started without LD_PRELOAD";
}

}  // namespace

void collect(const Path& folder, const Outcome& outcome) {
  logs::Recording recording = logs::scan_recording(folder, logs::Check::definitions);
  // If this rank failed, the others wait for it to go.
  if ((!outcome.inside_launcher || outcome.wait_status == 0) && wait_for_stragglers(recording))
    recording = logs::scan_recording(folder, logs::Check::definitions);
  fetch_rings(recording);
  for (const std::string& warning : recording.warnings) say("warning: " + warning);
  if (recording.jobs.empty()) {
    if (!outcome.inside_launcher && recording.warnings.empty()) discard_folder(folder);
    return say("nothing was recorded: " + why_nothing(outcome));
  }
  const Totals totals = totals_of(recording);
  say(fmt::format("recorded {} on {}{} in {} ({})", what_was_recorded(totals),
                  show_count(totals.ranks, "rank"),
                  recording.jobs.size() > 1 ? fmt::format(" of {} jobs", recording.jobs.size()) : "",
                  folder.string(), show_bytes(static_cast<double>(recording.log_bytes))));
  const auto is_alone = [](const logs::Job& job) { return job.size == 1; };
  if (recording.jobs.size() > 1 && std::ranges::all_of(recording.jobs, is_alone))
    say(
        fmt::format("warning: each process ran as a job of its own; if they should be one job, use the "
                    "launcher of the program's MPI ({}), or give srun the --mpi that it needs",
                    recording.jobs.front().ranks.begin()->second.definitions.mpi.version));
  if (totals.lost > 0)
    say(fmt::format("warning: {} lost, because the trace could not be written",
                    show_count(totals.lost, "call")));
  if (totals.lost_rings > 0 && !outcome.inside_launcher)
    say(fmt::format("warning: the last calls of {} did not reach the trace",
                    show_count(totals.lost_rings, "rank")));
  if (totals.missing > 0)
    say(fmt::format(
        "warning: {} left no log; every host must see the recorder and the trace at the same paths",
        show_count(totals.missing, "rank")));
  const SymbolTable symbols = logs::resolve_symbols(folder, recording);
  for (const std::string& warning : symbols.warnings) say("warning: " + warning);
  const bool unfinished = totals.cut_short || (totals.running > 0 && outcome.wait_status != 0);
  say(fmt::format("{}next: rankscope {} {}", unfinished ? "the run did not finish; " : "",
                  next_command(totals, unfinished), shell_word(folder.string())));
  logs::note_sources(folder, recording, symbols);
}

}  // namespace rankscope::launch
