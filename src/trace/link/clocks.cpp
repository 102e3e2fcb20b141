#include "trace/link/clocks.hpp"

#include <cmath>
#include <map>
#include <queue>
#include <set>

#include "base/sharing.hpp"
#include "trace/link/causality.hpp"
#include "trace/link/clock_fit.hpp"

namespace rankscope {
namespace {

struct Moment {
  uint32_t clock;
  Time time;
};

/// For each pair of clocks (a, b) with a < b: what must be added to b's times to give a's.
class Evidence {
 public:
  explicit Evidence(const Trace& trace) {
    for (const Rank& rank : trace.ranks) {
      if (rank.calls.empty()) continue;
      Span& span = spans_.try_emplace(rank.clock, rank.calls[0].enter, rank.last_seen).first->second;
      span = {std::min(span.first, rank.calls[0].enter), std::max(span.second, rank.last_seen)};
    }
  }

  void ordered(Moment earlier, Moment later) {
    if (earlier.clock < later.clock)
      pair(earlier, later).at_least(later.time, earlier.time - later.time);
    else if (later.clock < earlier.clock)
      pair(later, earlier).at_most(earlier.time, later.time - earlier.time);
  }

  /// Two ranks in one barrier: each entered before the other left, and they left at about the same time.
  void met(uint32_t clock_a, std::pair<Time, Time> a, uint32_t clock_b, std::pair<Time, Time> b) {
    if (clock_a == clock_b) return;
    if (clock_b < clock_a) return met(clock_b, b, clock_a, a);
    ordered({clock_a, a.first}, {clock_b, b.second});
    ordered({clock_b, b.first}, {clock_a, a.second});
    pair({clock_a, 0}, {clock_b, 0}).probably(b.second, a.second - b.second);
  }

  /// Takes in what the other processes found.
  void pool() {
    for (const auto& pairs : from_each(std::exchange(pairs_, {})))
      for (const auto& [clocks, found] : pairs) pair({clocks.first, 0}, {clocks.second, 0}).add(found);
  }

  const auto& pairs() const { return pairs_; }
  const auto& spans() const { return spans_; }

 private:
  using Span = std::pair<Time, Time>;

  ClockEvidence& pair(Moment a, Moment b) {
    const std::pair key(a.clock, b.clock);
    if (const auto known = pairs_.find(key); known != pairs_.end()) return known->second;
    return pairs_.try_emplace(key, spans_[b.clock].first, spans_[b.clock].second).first->second;
  }

  std::map<uint32_t, Span> spans_;
  std::map<std::pair<uint32_t, uint32_t>, ClockEvidence> pairs_;
};

void add_messages(const Trace& trace, Evidence& evidence) {
  const spmd::Share own = spmd::share_of(trace.ranks.size());
  for (const Rank& rank : std::span(trace.ranks).subspan(own.first, own.size()))
    for (const Op& op : rank.ops)
      if (rank.envelope(op).kind == OpKind::receive)
        if (const OpRef send = certain_predecessor(trace, rank, op); send.exists())
          evidence.ordered({trace.ranks[send.rank].clock, trace.posting_call(send).enter},
                           {rank.clock, rank.calls[op.done].leave});
}

void add_collectives(const Trace& trace, const CollectiveSequence& sequence, Evidence& evidence) {
  const spmd::Share own = spmd::share_of(sequence.length);
  for (size_t instance = own.first; instance < own.end; ++instance) {
    const Rank* first = nullptr;
    std::pair<Time, Time> first_span;
    for (size_t member = 0; member < sequence.members.size(); ++member) {
      const OpRef ref = sequence.at(member, instance);
      if (!ref.exists()) continue;
      const Rank& rank = trace.ranks[ref.rank];
      const Op& op = trace.op(ref);
      if (!certain_predecessor(trace, rank, op).exists()) continue;
      const std::pair span(rank.calls[op.post].enter, rank.calls[op.done].leave);
      if (first != nullptr) {
        evidence.met(first->clock, first_span, rank.clock, span);
      } else {
        first = &rank;
        first_span = span;
      }
    }
  }
}

/// MPI_Init and MPI_Finalize are barriers in practice, and the only evidence in a run with few messages.
void add_lifetime(const Trace& trace, FunctionClass kind, Evidence& evidence) {
  const Rank* first = nullptr;
  Call first_call;
  for (const Rank& rank : trace.ranks) {
    const auto call = find_lifetime_call(trace, rank, kind);
    if (!call || call->is(Call::open) || trace.function_of(call->site).name.starts_with("MPI_Session"))
      continue;
    if (first != nullptr) {
      evidence.met(first->clock, {first_call.enter, first_call.leave}, rank.clock,
                   {call->enter, call->leave});
    } else {
      first = &rank;
      first_call = *call;
    }
  }
}

ClockLine inverse(ClockLine line) {
  return {-line.offset / (1 + line.drift), -line.drift / (1 + line.drift)};
}

/// First `inner`, then `outer`.
ClockLine compose(ClockLine inner, ClockLine outer) {
  return {inner.offset * (1 + outer.drift) + outer.offset,
          inner.drift + outer.drift + inner.drift * outer.drift};
}

/// Reaches each clock by the chain of pairs with the least error.
std::map<uint32_t, ClockLine> chain_fits(const Evidence& evidence, Clocks& summary) {
  struct Route {
    double cost;
    uint32_t clock;
    ClockLine line;
    bool operator<(const Route& other) const { return cost > other.cost; }
  };
  constexpr double one_sided = 1e15;
  std::map<uint32_t, std::vector<Route>> steps;
  for (const auto& [clocks, pair] : evidence.pairs()) {
    const ClockFit fit = pair.fit();
    steps[clocks.first].push_back({fit.error.value_or(one_sided), clocks.second, fit.line});
    steps[clocks.second].push_back({fit.error.value_or(one_sided), clocks.first, inverse(fit.line)});
  }
  std::map<uint32_t, ClockLine> lines;
  std::array<double, 2> worst{};
  for (const auto& [start, span] : evidence.spans()) {
    std::priority_queue<Route> routes;
    for (routes.push({lines.empty() ? 0 : one_sided, start, {}}); !routes.empty();) {
      const Route route = routes.top();
      routes.pop();
      if (!lines.try_emplace(route.clock, route.line).second) continue;
      if (route.cost >= one_sided)
        summary.bounded = false;
      else
        worst = {std::max(worst[0], route.cost), std::max(worst[1], std::min(worst[0], route.cost))};
      for (const Route& step : steps[route.clock])
        routes.push({route.cost + step.cost, step.clock, compose(step.line, route.line)});
    }
  }
  summary.error = std::llround(worst[0] + worst[1]);
  return lines;
}

}  // namespace

void align_clocks(Trace& trace, const std::vector<CollectiveSequence>& sequences) {
  std::set<uint32_t> clocks;
  for (const Rank& rank : trace.ranks)
    if (!rank.calls.empty()) clocks.insert(rank.clock);
  Clocks& summary = trace.clocks;
  summary.count = std::max<size_t>(1, clocks.size());
  if (summary.count == 1) return;
  Evidence evidence(trace);
  trace.storage = exchange_shares(trace.ranks);  // for the blockers
  add_messages(trace, evidence);
  for (const CollectiveSequence& sequence : sequences) add_collectives(trace, sequence, evidence);
  evidence.pool();
  for (const FunctionClass kind : {FunctionClass::init, FunctionClass::finalize})
    add_lifetime(trace, kind, evidence);

  summary.bounded = true;
  const auto lines = chain_fits(evidence, summary);
  for (const auto& [clock, line] : lines) {
    const Time offset = std::llround(std::abs(line.at(evidence.spans().at(clock).first)));
    summary.largest_offset = std::max(summary.largest_offset, offset);
    summary.largest_drift = std::max(summary.largest_drift, std::abs(line.drift));
  }
  for_own_share(trace.ranks.size(), [&](size_t index) {
    Rank& rank = trace.ranks[index];
    if (const auto line = lines.find(rank.clock); line != lines.end())
      rank.map_times([&](Time time) { return time + std::llround(line->second.at(time)); });
  });
}

}  // namespace rankscope
