#include "features/efficiency/efficiency.hpp"

#include <limits>

#include "base/gallop.hpp"
#include "engine/replay/ideal.hpp"
#include "features/common/breakdown.hpp"
#include "features/common/describe.hpp"
#include "features/common/share_ranks.hpp"

namespace rankscope {
namespace {

Time running_time(const Selection& selection, int number, const Rank& rank, Interval span) {
  Time running = 0;
  for (const auto* state = std::ranges::upper_bound(rank.running, span.begin, {}, &Interval::end);
       state != rank.running.end() && state->begin < span.end; ++state)
    running += selection.overlap(number, span.within(*state));
  return running;
}

Row efficiency_cells(const Part& part) {
  const double mean = part.useful / static_cast<double>(part.ranks);
  return {seconds(part.longest), part.parallel(),
          part.most_useful > 0 ? Cell(mean / seconds(part.most_useful)) : Cell(),
          seconds(part.most_useful) / seconds(part.longest)};
}

Table ranks_table(const Efficiency& efficiency) {
  Table table{"ranks",
              "Computation by rank",
              {{"rank", Unit::number},
               {"useful_s", Unit::seconds},
               {"share", Unit::share},
               {"against_mean", Unit::ratio}}};
  for (size_t i = 0; i < efficiency.ranks.size(); ++i) {
    const double useful = seconds(efficiency.useful[i]);
    table.rows.push_back({efficiency.ranks[i], useful,
                          efficiency.span > 0 ? Cell(useful / seconds(efficiency.span)) : Cell(),
                          efficiency.mean_useful > 0 ? Cell(useful / efficiency.mean_useful) : Cell()});
  }
  return table;
}

Report analyse(const Request& request) {
  std::vector<Efficiency> measured;
  measured.reserve(request.runs.size());
  for (const Run& run : request.runs)
    add_serialisation_and_transfer(run, measured.emplace_back(measure_efficiency(run.trace, run.selection)));
  Report report{.tables = {efficiency_table(request.runs, measured)}};
  if (measured.size() > 1) return report;
  report.tables.push_back(ranks_table(measured.front()));
  const PartColumns columns{"Efficiency",
                            {{"time_s", Unit::seconds, 1},
                             {"parallel", Unit::share},
                             {"load_balance", Unit::share},
                             {"communication", Unit::share, 2}},
                            efficiency_cells};
  std::ranges::move(breakdown_tables(request.run(), columns), std::back_inserter(report.tables));
  return report;
}

}  // namespace

Interval measured_span(const Trace& trace) {
  const auto has_no_calls = [](const Rank& rank) { return rank.calls.empty(); };
  if (trace.has_states || std::ranges::all_of(trace.ranks, has_no_calls)) return {0, trace.duration};
  const auto spans = share_out(trace.ranks.size(), [&](size_t number) -> Interval {
    const Rank& rank = trace.ranks[number];
    const auto init = find_lifetime_call(trace, rank, FunctionClass::init);
    const auto finalize = find_lifetime_call(trace, rank, FunctionClass::finalize);
    return {init ? init->leave : INT64_MAX, finalize             ? finalize->enter
                                            : rank.calls.empty() ? 0
                                                                 : trace.duration};
  });
  const Time begin = std::ranges::min(spans, {}, &Interval::begin).begin;
  return {begin != INT64_MAX ? begin : 0, std::ranges::max(spans, {}, &Interval::end).end};
}

Interval active_span(const Trace& trace, const Rank& rank, Interval span) {
  if (trace.has_states) return span;
  if (const auto init = find_lifetime_call(trace, rank, FunctionClass::init))
    span.begin = std::max(span.begin, init->leave);
  if (const auto end = find_lifetime_call(trace, rank, FunctionClass::finalize))
    span.end = std::min(span.end, end->enter);
  if (rank.ending != Ending::finished) span.end = std::min(span.end, rank.last_seen);
  return span;
}

Time useful_time(const Trace& trace, const Selection& selection, int number, Interval span) {
  size_t hint = 0;
  return useful_time(trace, selection, number, span, hint);
}

Time useful_time(const Trace& trace, const Selection& selection, int number, Interval span, size_t& hint) {
  const Rank& rank = trace.ranks[number];
  if (trace.has_states) return running_time(selection, number, rank, span);
  if (rank.threads.empty()) return 0;
  const CallSpan calls = rank.main_calls();
  auto call =
      calls.begin() + gallop(calls.size(), hint, [&](size_t row) { return calls[row].enter >= span.begin; });
  // An MPI call that began earlier may still be under way.
  if (call != calls.begin()) --call;
  while (call != calls.begin() && call->is(Call::within_mpi)) --call;
  Time useful = selection.overlap(number, span);
  for (; call != calls.end() && call->enter < span.end; ++call)
    if (trace.is_mpi_call(*call) && !call->is(Call::within_mpi))
      useful -= rank.busy_part(*call, selection.overlap(number, span.within({call->enter, call->leave})));
  hint = call - calls.begin();
  return useful;
}

Time rank_time(const Trace& trace, const Selection& selection) {
  const Interval span = measured_span(trace);
  Time total = 0;
  for (const int rank : selection.ranks())
    if (trace.ranks[rank].ending != Ending::missing &&
        __builtin_add_overflow(total, selection.overlap(rank, span), &total))
      return std::numeric_limits<Time>::max();
  return total;
}

bool is_significant(Time cost, Time rank_time) {
  constexpr Time scheduling_noise = 10'000'000;
  return rank_time > 0 && cost >= std::max(rank_time / 20, scheduling_noise);
}

Efficiency measure_efficiency(const Trace& trace, const Selection& selection) {
  const Interval span = measured_span(trace);
  const auto useful = share_ranks(trace, selection, [&](int number, const Rank& rank) {
    return useful_time(trace, selection, number, active_span(trace, rank, span));
  });
  Efficiency result;
  double sum = 0;
  for (size_t i = 0; i < useful.size(); ++i) {
    const int rank = selection.ranks()[i];
    if (trace.ranks[rank].ending == Ending::missing) continue;
    result.ranks.push_back(rank);
    result.useful.push_back(useful[i]);
    result.span = std::max(result.span, selection.overlap(rank, span));
    sum += seconds(useful[i]);
  }
  if (result.span == 0) return result;
  const double longest = seconds(std::ranges::max(result.useful));
  result.mean_useful = sum / static_cast<double>(result.useful.size());
  result.parallel = result.mean_useful / seconds(result.span);
  result.communication = longest / seconds(result.span);
  if (longest > 0) result.load_balance = result.mean_useful / longest;
  return result;
}

Table efficiency_table(std::span<const Run> runs, std::span<const Efficiency> measured) {
  Table table{"efficiency",
              "Efficiency",
              {{"run", Unit::site},
               {"parallel", Unit::share},
               {"load_balance", Unit::share},
               {"communication", Unit::share},
               {"serialisation", Unit::share},
               {"transfer", Unit::share},
               {"computation_scaling", Unit::share},
               {"ranks", Unit::count, 1},
               {"time_s", Unit::seconds, 2}}};
  table.is_record = true;
  const auto computation = [](const Efficiency& e) {
    return e.mean_useful * static_cast<double>(e.ranks.size());
  };
  for (size_t i = 0; i < runs.size(); ++i) {
    const Efficiency& e = measured[i];
    const bool scales = runs.size() > 1 && computation(e) > 0;
    table.rows.push_back({runs[i].name, e.parallel, e.load_balance, e.communication, e.serialisation,
                          e.transfer, scales ? Cell(computation(measured.front()) / computation(e)) : Cell(),
                          e.ranks.size(), seconds(e.span)});
  }
  return table;
}

Command efficiency_command() {
  return {.name = "efficiency",
          .help = "Parallel efficiency and its factors, of one run or several side by side",
          .analyse = analyse,
          .most_traces = SIZE_MAX};
}

}  // namespace rankscope
