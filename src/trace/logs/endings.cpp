#include "trace/logs/endings.hpp"

#include <fmt/core.h>

#include <cstring>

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
  return finalized && process.log.has_ring ? Ending::finished : Ending::killed;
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
  std::map<uint32_t, std::vector<int>> failed_writes;
  for (const auto& [rank, process] : job.ranks)
    if (process.log.status.write_error != 0) failed_writes[process.log.status.write_error].push_back(rank);
  for (const auto& [code, ranks] : failed_writes)
    trace.warnings.push_back(fmt::format("{} could not write to the trace: {}", show_ranks(ranks),
                                         std::strerror(static_cast<int>(code))));
}

}  // namespace rankscope
