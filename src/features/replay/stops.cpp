// The table of where a replay stopped, or went on without a partner.
#include <map>

#include "features/common/describe.hpp"
#include "features/replay/limits.hpp"
#include "trace/model/collective_sequence.hpp"

namespace rankscope {
namespace {

/// By communicator and instance, whether some member never took part.
std::vector<std::vector<bool>> partial_collectives(const Trace& trace) {
  std::vector<std::vector<bool>> partial;
  for (const CollectiveSequence& sequence : collective_sequences(trace)) {
    std::vector<bool>& lacks = partial.emplace_back(sequence.length);
    for (size_t member = 0; member < sequence.members.size(); ++member)
      for (size_t instance = 0; sequence.members[member].rank >= 0 && instance < lacks.size(); ++instance)
        if (!sequence.at(member, instance).exists()) lacks[instance] = true;
  }
  return partial;
}

bool went_on_alone(const Rank& rank, const Op& op, const std::vector<std::vector<bool>>& partial) {
  if (rank.calls[op.post].is(Call::open)) return false;
  const Envelope& envelope = rank.envelope(op);
  if (envelope.is_message())
    return !op.link.exists() && (envelope.kind == OpKind::send || rank.is_complete(op));
  if (!is_collective(envelope.kind) || !op.link.exists() || !rank.is_complete(op)) return false;
  const std::vector<bool>& lacks = partial[envelope.communicator];
  const uint32_t instance = rank.collectives[op.link].instance;
  return instance >= lacks.size() || lacks[instance];
}

Row stop_row(const Trace& trace, int rank, CallId id, const char* reason, int64_t count, Cell simulated) {
  const Call& call = trace.ranks[rank].calls[id];
  const Location& location = trace.location_of(call.site);
  return {rank,
          reason,
          trace.function_of(call.site).name,
          site_cell(location),
          caller_cell(location),
          count,
          seconds(call.enter),
          std::move(simulated)};
}

void add_unmatched_rows(Table& table, const Trace& trace) {
  const auto partial = partial_collectives(trace);
  for (int number = 0; number < std::ssize(trace.ranks); ++number) {
    const Rank& rank = trace.ranks[number];
    std::map<uint32_t, int64_t> counts;
    std::vector<CallId> firsts;
    for (const Op& op : rank.ops)
      if (went_on_alone(rank, op, partial) && ++counts[rank.calls[op.post].site] == 1)
        firsts.push_back(op.post);
    for (const CallId call : firsts)
      table.rows.push_back(stop_row(trace, number, call, "unmatched", counts[rank.calls[call].site], {}));
  }
}

/// A rank that died while it computed has no call to stop in.
void add_ended_rows(Table& table, const Trace& trace, const simulation::Outcome& outcome) {
  for (int number = 0; number < std::ssize(trace.ranks); ++number) {
    const Rank& rank = trace.ranks[number];
    if (rank.ending == Ending::finished || rank.threads.empty() ||
        std::ranges::binary_search(outcome.stops, number, {}, &simulation::Stop::rank) ||
        find_lifetime_call(trace, rank, FunctionClass::finalize))
      continue;
    table.rows.push_back({number, "ended_early", Cell(), Cell(), Cell(), int64_t{1}, seconds(rank.last_seen),
                          seconds(outcome.ends[number])});
  }
}

}  // namespace

int64_t count_unmatched(const Trace& trace) {
  const auto partial = partial_collectives(trace);
  int64_t count = 0;
  for (const Rank& rank : trace.ranks)
    for (const Op& op : rank.ops) count += went_on_alone(rank, op, partial) ? 1 : 0;
  return count;
}

Table replay_stops_table(const Trace& trace, const simulation::Outcome& outcome) {
  Table table{"stops",
              "Where the replay stopped, or went on without a partner (times since the trace began)",
              {{"rank", Unit::number},
               {"reason"},
               {"function", Unit::function},
               site_field,
               {"caller", Unit::function, 2},
               {"count", Unit::repeats},
               {"recorded_s", Unit::moment},
               {"simulated_s", Unit::moment, 1}}};
  table.when_empty = "";
  for (const simulation::Stop& stop : outcome.stops) {
    const char* reason = stop.reason == simulation::Stop::Reason::blocked ? "blocked" : "never_returned";
    table.rows.push_back(stop_row(trace, stop.rank, stop.call, reason, 1, seconds(stop.time)));
  }
  add_ended_rows(table, trace, outcome);
  if (outcome.unmatched > 0) add_unmatched_rows(table, trace);
  return table;
}

}  // namespace rankscope
