#include "trace/link/link.hpp"

#include <fmt/core.h>

#include <limits>
#include <map>

#include "base/progress.hpp"
#include "base/sharing.hpp"
#include "base/text.hpp"
#include "format/log.hpp"
#include "trace/link/blockers.hpp"
#include "trace/link/causality.hpp"
#include "trace/link/clocks.hpp"
#include "trace/link/collectives.hpp"
#include "trace/link/messages.hpp"
#include "trace/link/one_sided.hpp"
#include "trace/link/unseen.hpp"
#include "trace/model/io_calls.hpp"

namespace rankscope {
namespace {

void correct_clocks(Trace& trace) {
  trace.storage = exchange_shares(trace.ranks);
  const std::vector<CollectiveSequence> sequences = collective_sequences(trace);
  find_blockers(trace, sequences);
  Violations violations = count_violations(trace);
  if (violations.within_one_clock > 0)  // then those ranks do not share a clock after all
    for (size_t rank = 0; rank < trace.ranks.size(); ++rank) trace.ranks[rank].clock = rank;
  align_clocks(trace, sequences);
  if (trace.clocks.count == 1) return;
  // A repair may change who came last to a collective, which may call for another.
  constexpr int most_rounds = 4;
  for (int round = 0;; ++round) {
    trace.storage = exchange_shares(trace.ranks);
    find_blockers(trace, sequences);
    violations = count_violations(trace);
    if (violations.all == 0 || round == most_rounds) break;
    trace.clocks.repaired += repair_causality(trace);
  }
  if (violations.all > 0)
    trace.warnings.push_back(
        fmt::format("the clocks could not be made to agree for {}, each ending before its partner begins; "
                    "short waits there may be wrong",
                    show_count(static_cast<int64_t>(violations.all), "operation")));
}

/// The first state that the rank set or probe that it hit or, if it made no call, the first phase.
std::optional<Time> first_mark(const Rank& rank) {
  std::optional<Time> first;
  if (rank.calls.empty() && !rank.phases.empty()) first = rank.phases[0].interval.begin;
  for (const RawStream& raw_stream : rank.raw_streams)
    if (raw_stream.content == static_cast<uint16_t>(format::Content::states) ||
        raw_stream.content == resources::probes_content)
      for (const Time time : raw_stream.times) first = std::min(time, first.value_or(time));
  return first;
}

/// From the beginning of the rank's first I/O to the end of its last.
std::optional<Interval> io_span(const Rank& rank) {
  const resources::IoCalls calls(rank);
  if (calls.empty()) return std::nullopt;
  Interval span = calls.interval(0);
  for (size_t index = 1; index < calls.size(); ++index)
    span = {std::min(span.begin, calls.interval(index).begin), std::max(span.end, calls.interval(index).end)};
  return span;
}

Time first_event(const Rank& rank) {
  Time first = first_mark(rank).value_or(std::numeric_limits<Time>::max());
  if (const auto span = io_span(rank)) first = std::min(first, span->begin);
  for (const Thread& thread : rank.threads)
    if (thread.first_call < thread.end_call) first = std::min(first, rank.calls[thread.first_call].enter);
  return first;
}

void start_at_zero(Trace& trace) {
  Time first = std::numeric_limits<Time>::max();
  for (const Time time :
       share_out(trace.ranks.size(), [&](size_t rank) { return first_event(trace.ranks[rank]); }))
    first = std::min(first, time);
  if (first == std::numeric_limits<Time>::max()) first = 0;
  if (trace.has_states) first = std::min<Time>(first, 0);  // states cover the trace from its own zero
  const auto ends = share_out(trace.ranks.size(), [&](size_t index) {
    Rank& rank = trace.ranks[index];
    rank.calls.shift(-first);
    rank.map_times_beside_calls([&](Time time) { return std::max(time, first) - first; });
    if (trace.has_states || first_mark(rank)) return rank.last_seen;
    Time end = io_span(rank).value_or(Interval{}).end;
    if (rank.calls.empty()) rank.last_seen = end;
    for (const Thread& thread : rank.threads) {
      const auto calls = rank.calls_of(thread);
      const auto outermost = std::ranges::find(calls.rbegin(), calls.rend(), 0, &Call::depth);
      if (outermost != calls.rend()) end = std::max(end, outermost->leave);
    }
    // A rank that was stopped while it computed has run until then.
    return rank.ending == Ending::finished ? end : std::max(end, rank.last_seen);
  });
  trace.duration = ends.empty() ? 0 : std::ranges::max(ends);
}

/// Of functions that no reader knew by name: those that run on a device, and those that work on files.
void assign_paradigms(Trace& trace) {
  const auto by_rank = share_out(trace.ranks.size(), [&](size_t number) {
    const Rank& rank = trace.ranks[number];
    std::map<uint32_t, Paradigm> found;
    for (const Thread& thread : rank.threads)
      for (const Call& call : thread.is_device ? rank.calls_of(thread) : CallSpan())
        found[trace.sites[call.site].function] = Paradigm::device;
    const resources::IoCalls calls(rank);
    for (size_t row = 0; row < calls.size(); ++row)
      found[trace.sites[calls[row].site].function] = Paradigm::io;
    return found;
  });
  for (const auto& found : by_rank)
    for (const auto& [function, paradigm] : found)
      if (Paradigm& known = trace.functions[function].paradigm; known == Paradigm::user) known = paradigm;
}

/// Gives the number of operations whose order is in doubt.
int64_t pair_operations(Trace& trace, const std::vector<std::vector<Skipped>>& skipped) {
  Progress progress("Matching messages", 2);
  const auto channels = share_out(trace.ranks.size(), [&](size_t rank) {
    return Channels(trace.ranks[rank], skipped.empty() ? std::span<const Skipped>() : skipped[rank]);
  });
  progress.advance(1);
  match_messages(trace, channels);
  group_collectives(trace, channels);
  int64_t ambiguous = 0;
  for (const Channels& rank : channels) ambiguous += static_cast<int64_t>(rank.ambiguous());
  return ambiguous;
}

}  // namespace

void link_ranks(Trace& trace, const std::vector<std::vector<Skipped>>& skipped) {
  const int64_t ambiguous = pair_operations(trace, skipped);
  correct_clocks(trace);
  add_one_sided_dependencies(trace);
  add_matched_receives(trace);
  assign_paradigms(trace);
  start_at_zero(trace);
  note_unseen_waits(trace);
  if (ambiguous > 0)
    trace.warnings.push_back(
        fmt::format("the order of {} is ambiguous: threads posted them at the same time with the "
                    "same peer, communicator and tag, so partners may be swapped among them",
                    show_count(ambiguous, "operation")));
}

}  // namespace rankscope
