#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/time/efficiency.hpp"
#include "features/common/describe.hpp"
#include "features/common/wait_findings.hpp"
#include "features/waits/feature.hpp"

namespace rankscope {
namespace {

Table ranks_table(const Trace& trace, const std::vector<WaitSum>& sums) {
  const bool has_threads = std::ranges::any_of(sums, [](const WaitSum& sum) { return sum.thread > 0; });
  Table table{"waits",
              "Waiting by rank and site",
              {{"kind"},
               {"rank", Unit::number},
               {"site", Unit::site, 1},
               {"seconds", Unit::seconds},
               {"function", Unit::function, 2},
               caller_field,
               {"count", Unit::count, 4},
               {"waits_for", Unit::plain, 3},
               {"called_from", Unit::site, 1},
               {"thread", Unit::number, has_threads ? 1 : Field::never_in_text},
               through_field}};
  for (const WaitSum& sum : sums) {
    const Location& location = trace.location_of(sum.site);
    table.rows.push_back({name_of(sum.kind), sum.waiters.front().first, site_cell(location),
                          seconds(sum.time), trace.function_of(sum.site).name, caller_cell(location),
                          sum.count, main_ranks(sum.causes), called_from_cell(trace, sum.site), sum.thread,
                          through_cell(trace, sum.site)});
  }
  return table;
}

Table kinds_table(const std::vector<WaitSum>& sums, Time total) {
  std::array<WaitSum, wait_kind_count> kinds;
  for (const WaitSum& sum : sums) {
    WaitSum& kind = kinds[static_cast<size_t>(sum.kind)];
    kind = {sum.kind, {}, kind.time + sum.time, kind.count + sum.count};
  }
  std::ranges::stable_sort(kinds, std::greater(), &WaitSum::time);
  Table table{"kinds",
              "By kind, as a share of all rank time",
              {{"kind"}, {"seconds", Unit::seconds}, {"share", Unit::share}, {"count", Unit::count}}};
  table.when_empty = "";
  for (const WaitSum& kind : kinds)
    if (kind.count > 0)
      table.rows.push_back(
          {name_of(kind.kind), seconds(kind.time), share_cell(kind.time, total), kind.count});
  return table;
}

Report analyse(const Request& request) {
  const Run& run = request.run();
  const auto by_rank = sum_waits_by_thread(run.engine, run.selection, WaitsAre::streamed);
  const auto by_site = merge_ranks(run.trace, by_rank);
  const Time total = rank_time(run.trace, run.selection);
  Report report{.tables = {ranks_table(run.trace, by_rank), kinds_table(by_site, total),
                           sites_table(run.trace, by_site, total)}};
  report.tables.back().in_text = false;
  for (const WaitSum& sum : by_site)
    if (is_significant(sum.time, total)) report.findings.push_back(describe_wait(run, sum, total));
  return report;
}

}  // namespace

Command waits_command() {
  return {.name = "waits",
          .help = "Time lost waiting for other ranks, by kind, rank and site",
          .analyse = analyse,
          .is_shared = true,
          .filters_calls = true};
}

}  // namespace rankscope
