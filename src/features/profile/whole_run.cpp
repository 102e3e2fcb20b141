#include "features/profile/whole_run.hpp"

#include <fmt/core.h>

#include <map>

#include "base/text.hpp"
#include "engine/by_rank.hpp"
#include "engine/time/site_times.hpp"
#include "features/common/describe.hpp"
#include "trace/model/dropped_calls.hpp"

namespace rankscope {
namespace {

struct WholeRunTotal {
  SiteId site;
  uint64_t calls = 0;
  Time time = 0;
  uint64_t bytes = 0;
  Time longest_rank = 0;
};

std::vector<WholeRunTotal> whole_run_totals(const Trace& trace, const Rank& rank,
                                            const std::vector<SiteId>& plain) {
  std::map<uint32_t, WholeRunTotal> by_site;
  const auto add = [&](SiteId site, uint64_t calls, Time time, uint64_t bytes = 0) {
    WholeRunTotal& total = by_site[plain[site]];
    total = {plain[site], total.calls + calls, total.time + time, total.bytes + bytes};
  };
  for (const Call& call : rank.calls)
    if (trace.is_mpi_call(call))
      add(call.site, rank.count_of(call), rank.busy_part(call, call.leave - call.enter));
  const resources::TimedRows<resources::DroppedCalls> dropped(rank);
  for (size_t row = 0; row < dropped.size(); ++row)
    add(dropped[row].site, dropped[row].count, dropped[row].time);
  const resources::TimedRows<resources::WholeRunCalls> others(rank);
  for (size_t row = 0; row < others.size(); ++row)
    add(others[row].site, others[row].count, others[row].time, others[row].bytes);
  std::vector<WholeRunTotal> totals;
  totals.reserve(by_site.size());
  for (const auto& [site, total] : by_site) totals.push_back(total);
  return totals;
}

}  // namespace

std::optional<Interval> dropped_middle(const Trace& trace) {
  if (std::ranges::count(trace.unseen, resources::unseen_middle, &Unseen::kind) == 0) return std::nullopt;
  // It is the same on all ranks, but ends early on those that did.
  Interval middle;
  for (const Rank& rank : trace.ranks)
    if (const resources::TimedRows<resources::Middle> rows(rank);
        !rows.empty() && rows.interval(0).end > middle.end)
      middle = rows.interval(0);
  return middle.length() > 0 ? std::optional(middle) : std::nullopt;
}

void mention_parts(const Run& run, Summary summary, std::vector<std::string>& sentences) {
  if (const auto middle = summary == Summary::report ? dropped_middle(run.trace) : std::nullopt)
    sentences.push_back(fmt::format(
        "These figures leave out {} in the middle of a run of {}. For totals of all of it, see: {}",
        show_seconds(seconds(middle->length())), show_seconds(seconds(run.trace.duration)),
        run.command_line("profile", "--table whole_run")));
}

Table whole_run_table(const Run& run) {
  const Trace& trace = run.trace;
  const std::vector<SiteId> plain = sites_without_paths(trace);
  std::vector<WholeRunTotal> sums(plain.size());
  for (const auto& totals : map_ranks(
           trace, run.selection, [&](int, const Rank& rank) { return whole_run_totals(trace, rank, plain); }))
    for (const WholeRunTotal& own : totals) {
      WholeRunTotal& sum = sums[own.site];
      sum = {own.site, sum.calls + own.calls, sum.time + own.time, sum.bytes + own.bytes,
             std::max(sum.longest_rank, own.time)};
    }
  std::erase_if(sums, [](const WholeRunTotal& sum) { return sum.calls == 0; });
  std::ranges::stable_sort(sums, std::greater(), &WholeRunTotal::time);
  Table table{"whole_run",
              "Calls of the whole run, its middle included, summed over ranks and threads",
              {{"function", Unit::function},
               site_field,
               caller_field,
               {"calls", Unit::count},
               {"total_s", Unit::seconds},
               {"max_per_rank_s", Unit::seconds, 1},
               {"file_bytes", Unit::bytes, 1}}};
  for (const WholeRunTotal& sum : sums) {
    const Location& location = trace.location_of(sum.site);
    table.rows.push_back({trace.function_of(sum.site).name, site_cell(location), caller_cell(location),
                          sum.calls, seconds(sum.time), seconds(sum.longest_rank),
                          sum.bytes > 0 ? Cell(sum.bytes) : Cell()});
  }
  return table;
}

}  // namespace rankscope
