#include "trace/logs/endings.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstring>

#include "base/sharing.hpp"
#include "base/text.hpp"

namespace rankscope {
namespace {

Ending ending_of(const Trace& trace, const Rank& rank, const logs::Process& process, const TickScale& scale) {
  const format::Status& status = process.log.status;
  const auto finalize = find_lifetime_call(trace, rank, FunctionClass::finalize);
  const bool finalized = finalize && !finalize->is(Call::open);
  if (process.running) return Ending::running;
  const bool without_mpi = std::ranges::none_of(
      process.definitions.sites, [](const logs::Site& site) { return site.function.starts_with("MPI"); });
  if (process.definitions.exit_ticks) return finalized || without_mpi ? Ending::finished : Ending::exited;
  // A process that lived on had handled the signal.
  constexpr Time time_to_die = 2'000'000'000;
  if (status.signal != 0 && rank.last_seen - scale.time(status.crash_ticks) < time_to_die)
    return Ending::crashed;
  return finalized && !process.lacks_last_calls() ? Ending::finished : Ending::killed;
}

std::string_view phrase(Ending ending) {
  switch (ending) {
    case Ending::exited:
      return "exited without MPI_Finalize";
    case Ending::crashed:
      return "died of a signal";
    case Ending::killed:
      return "stopped before the end";
    case Ending::running:
      return "still running";
    case Ending::cut_off:
      return "recorded only in part";
    default:
      return "not recorded";
  }
}

/// What ended a job from outside; "" if nothing did, or the logs do not tell.
std::string stopped_by(const Trace& trace, const logs::Job& job) {
  int64_t deadline = -1;
  uint64_t last_heard_ns = 0;
  std::set<uint32_t> signals;
  for (const auto& [number, process] : job.ranks) {
    const Ending ending = trace.ranks[number].ending;
    const format::Status& status = process.log.status;
    // After one rank fails, it is the launcher that stops the others.
    if (ending == Ending::running || status.has(format::Status::aborted) ||
        (ending == Ending::crashed && status.signal != SIGKILL))
      return "";
    deadline = std::max(deadline, process.definitions.deadline);
    if (ending == Ending::finished || (ending == Ending::cut_off && process.has_exited())) continue;
    last_heard_ns = std::max(last_heard_ns, process.definitions.readings.back().realtime);
    signals.insert(status.stop_signal);
  }
  if (signals.empty()) return "";
  if (signals.contains(SIGXCPU)) return "cpu_time_limit";
  // Slurm looks at its limits only now and then. A job that went on for longer had its limit raised.
  constexpr int64_t earliest_s = -2;
  constexpr int64_t latest_s = 300;
  const int64_t overdue =
      deadline > 0 ? static_cast<int64_t>(last_heard_ns / 1'000'000'000) - deadline : INT64_MAX;
  if (overdue >= earliest_s && overdue <= latest_s) return "time_limit";
  if (signals.size() > 1 || signals.contains(0)) return "";
  if (overdue < earliest_s) return "cancellation";
  return signals.contains(SIGINT) ? "SIGINT" : signals.contains(SIGHUP) ? "SIGHUP" : "SIGTERM";
}

void note_lost_rings(Trace& trace, const logs::Job& job) {
  Unseen unseen{"last_calls"};
  for (const auto& [rank, process] : job.ranks)
    if (process.lacks_last_calls()) unseen.ranks.push_back(rank);
  if (unseen.ranks.empty()) return;
  unseen.detail = fmt::format(
      "up to the last half second of {} is lost, because a ring is missing or damaged, or had no room",
      show_ranks(unseen.ranks));
  trace.warnings.push_back(unseen.detail);
  trace.unseen.push_back(std::move(unseen));
}

/// Could a thread that has made no MPI call still end the rank's wait in MPI?
bool depends_on_other_threads(const Trace& trace, const Rank& rank, const logs::Definitions& process) {
  const auto able = process.holders.find(0);
  if (able == process.holders.end() || (rank.ending != Ending::killed && rank.ending != Ending::running))
    return false;
  bool waits = false;
  Time last_change = 0;
  for (const Thread& thread : rank.threads) {
    const CallSpan calls = rank.calls_of(thread);
    auto last =
        std::find_if(calls.rbegin(), calls.rend(), [&](const Call& call) { return trace.is_mpi_call(call); });
    waits = waits || (last != calls.rend() && last->is(Call::open | Call::folded | Call::within_mpi));
    while (last != calls.rend() && (last->is(Call::folded) || !trace.is_mpi_call(*last))) ++last;
    if (last != calls.rend())
      last_change = std::max(last_change, last->is(Call::open) ? last->enter : last->leave);
  }
  // The recorder looks at those threads only once MPI has stood still from one flush to the next.
  constexpr Time until_it_has_looked = 1'500'000'000;
  return waits && (able->second != 0 || rank.last_seen - last_change < until_it_has_looked);
}

void note_other_threads(Trace& trace, const logs::Job& job) {
  if (trace.complete) return;
  const auto depends = share_out(trace.ranks.size(), [&](size_t number) -> uint8_t {
    const auto process = job.ranks.find(static_cast<int>(number));
    return process != job.ranks.end() &&
                   depends_on_other_threads(trace, trace.ranks[number], process->second.definitions)
               ? 1
               : 0;
  });
  Unseen unseen{
      "other_threads", {}, "threads that have made no MPI call may still be about to end a wait in MPI"};
  for (int rank = 0; rank < std::ssize(depends); ++rank)
    if (depends[rank] != 0) unseen.ranks.push_back(rank);
  if (!unseen.ranks.empty()) trace.unseen.push_back(std::move(unseen));
}

}  // namespace

void set_ending(Trace& trace, const logs::Process& process, const ProcessNames& names,
                const Decoded& decoded) {
  Rank& rank = trace.ranks[names.rank];
  // A kill can fall between counting a call and publishing it, and a running process is always ahead.
  const uint64_t unread = process.calls() - std::min(process.calls(), decoded.calls);
  const bool cut_off = process.damaged || process.log.status.write_error != 0 ||
                       (!process.running &&
                        (decoded.malformed || std::ranges::any_of(process.log.streams, [](const auto& entry) {
                           return entry.second.broken;
                         })));
  rank.lost_calls = cut_off ? unread : process.log.status.lost_calls;
  rank.ending = cut_off ? Ending::cut_off : ending_of(trace, rank, process, names.scale);
  if (rank.ending == Ending::crashed) rank.signal = static_cast<int>(process.log.status.signal);
  rank.stack_overflowed = rank.signal == SIGSEGV && process.log.status.has(format::Status::stack_overflowed);
  rank.has_abort_code = process.log.status.has(format::Status::aborted);
  rank.abort_code = process.log.status.abort_code;
}

void describe_endings(Trace& trace) {
  std::map<Ending, std::vector<int>> unfinished;
  uint64_t lost = 0;
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank) {
    if (trace.ranks[rank].ending != Ending::finished) unfinished[trace.ranks[rank].ending].push_back(rank);
    lost += trace.ranks[rank].lost_calls;
  }
  std::vector<std::string> reasons;
  reasons.reserve(unfinished.size() + 1);
  for (const auto& [ending, ranks] : unfinished)
    reasons.push_back(fmt::format("{} {}", show_ranks(ranks), phrase(ending)));
  if (lost > 0) reasons.push_back(show_count(static_cast<int64_t>(lost), "call") + " lost");
  trace.complete = reasons.empty();
  if (!trace.complete) trace.warnings.push_back("the trace is incomplete: " + show_list(reasons));
}

void describe_endings(Trace& trace, const logs::Job& job) {
  describe_endings(trace);
  note_lost_rings(trace, job);
  note_other_threads(trace, job);
  if (std::string cause = stopped_by(trace, job); !cause.empty())
    trace.properties.emplace_back("stopped_by", std::move(cause));
  std::map<uint32_t, std::vector<int>> failed_writes;
  for (const auto& [rank, process] : job.ranks)
    if (process.log.status.write_error != 0) failed_writes[process.log.status.write_error].push_back(rank);
  for (const auto& [code, ranks] : failed_writes)
    trace.warnings.push_back(fmt::format("{} could not write to the trace: {}", show_ranks(ranks),
                                         std::strerror(static_cast<int>(code))));
}

}  // namespace rankscope
