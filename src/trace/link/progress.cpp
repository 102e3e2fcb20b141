#include "trace/link/progress.hpp"

#include "base/statistics.hpp"

namespace rankscope {
namespace {

/// A stretch in which no thread of a rank was in MPI.
struct Absence {
  Time since = INT64_MIN;
  CallId back;  ///< the call that ends it; none if that is not before the time that was asked about
  Time until = INT64_MAX;
};

/// The first that ends after `from`, as far as it lies before `to`.
Absence next_absence(const Trace& trace, const Rank& rank, Time from, Time to) {
  Absence absence;
  for (const Thread& thread : rank.threads) {
    const CallSpan calls = rank.calls_of(thread);
    const auto in_mpi = [&](const Call& call) {
      return trace.is_mpi_call(call) && !call.is(Call::within_mpi);
    };
    const auto first = std::ranges::upper_bound(calls, from, {}, &Call::enter);
    for (auto next = first; next != calls.end() && next->enter < std::min(to, absence.until); ++next)
      if (in_mpi(*next)) absence = {absence.since, next->id, next->enter};
    auto last = first;
    while (last != calls.begin() && last[-1].is(Call::within_mpi)) --last;
    if (last != calls.begin() && in_mpi(last[-1])) absence.since = std::max(absence.since, last[-1].leave);
  }
  return absence;
}

uint64_t key_of(const Call& call, int target) {
  return uint64_t{call.site} << 32 | static_cast<uint32_t>(target);
}

}  // namespace

TargetProgress::TargetProgress(const Trace& trace, int number, const Epochs& epochs)
    : trace_(trace), number_(number) {
  std::unordered_map<uint64_t, std::vector<Time>> lengths;
  for (const EpochCall& step : epochs.calls) {
    if (step.peer < 0 || step.peer == number) continue;
    const Call& call = trace.ranks[number].calls[step.call];
    const Absence absence = next_absence(trace, trace.ranks[step.peer], call.enter, call.leave);
    if (absence.since <= call.enter && !absence.back.exists())
      lengths[key_of(call, step.peer)].push_back(call.leave - call.enter);
  }
  for (auto& [key, all] : lengths) unaided_[key] = quantile(std::move(all), 0.9);
}

std::optional<Release> TargetProgress::return_of_target(const EpochCall& step) const {
  if (step.peer < 0 || step.peer == number_) return std::nullopt;
  const Call& call = trace_.ranks[number_].calls[step.call];
  // The target may look in too briefly to serve the call. So a later absence counts if it is longer than all
  // of the call before it.
  Absence awaited;
  for (Time from = call.enter; from < call.leave;) {
    const Absence absence = next_absence(trace_, trace_.ranks[step.peer], from, call.leave);
    if (!absence.back.exists()) break;
    const Time since = std::max(absence.since, call.enter);
    if (absence.until - since > since - call.enter) awaited = absence;
    // None that begins in the second half of the call can be that long.
    from = 2 * (absence.until - call.enter) < call.leave - call.enter ? absence.until : call.leave;
  }
  const auto usual = unaided_.find(key_of(call, step.peer));
  if (!awaited.back.exists() || (usual != unaided_.end() && awaited.until - call.enter <= 2 * usual->second))
    return std::nullopt;
  return Release{step.peer, awaited.back};
}

}  // namespace rankscope
