#include "features/common/wait_findings.hpp"

#include "base/text.hpp"
#include "features/common/describe.hpp"

namespace rankscope {

Table sites_table(const Trace& trace, std::span<const WaitSum> sums, Time total) {
  Table table{"sites",
              "Costliest waits",
              {{"kind"},
               {"seconds", Unit::seconds},
               {"share", Unit::share, 3},
               {"ranks"},
               {"function", Unit::function, 2},
               caller_field,
               {"site", Unit::site, 1},
               {"waits_for", Unit::plain, 4},
               {"called_from", Unit::site, 1},
               through_field}};
  table.when_empty = "";
  for (const WaitSum& sum : sums) {
    const Location& location = trace.location_of(sum.site);
    table.rows.push_back({name_of(sum.kind), seconds(sum.time), share_cell(sum.time, total),
                          main_ranks(sum.waiters), trace.function_of(sum.site).name, caller_cell(location),
                          site_cell(location), main_ranks(sum.causes), called_from_cell(trace, sum.site),
                          through_cell(trace, sum.site)});
  }
  return table;
}

Finding describe_wait(const Run& run, const WaitSum& sum, Time total) {
  const std::vector<int> causes = main_ranks(sum.causes);
  Finding finding{.kind = name_of(sum.kind),
                  .title = row_of(sum.kind).title,
                  .seconds = seconds(sum.time),
                  .share = seconds(sum.time) / seconds(total),
                  .ranks = main_ranks(sum.waiters),
                  .start_s = seconds(sum.worst.begin),
                  .end_s = seconds(sum.worst.end)};
  set_place(finding, run.trace.location_of(sum.site));
  finding.message =
      fmt::format("{} {} in {} for {}.", capitalised(show_ranks(finding.ranks)),
                  finding.ranks.size() == 1 ? "waits" : "wait", describe_site(run.trace, sum.site),
                  causes == finding.ranks && causes.size() > 1 ? "each other in turn" : show_ranks(causes));
  if (is_between_threads(run.trace, sum.site))
    finding.message = fmt::format("Threads of {} wait for each other in {}.", show_ranks(finding.ranks),
                                  describe_site(run.trace, sum.site));
  finding.next = run.command_line("causes");
  if (sum.kind == WaitKind::wait_for_device) {
    finding.message =
        fmt::format("{} {} for the GPU in {}.", capitalised(show_ranks(finding.ranks)),
                    finding.ranks.size() == 1 ? "waits" : "wait", describe_site(run.trace, sum.site));
    finding.next = run.command_line("efficiency");
  }
  return finding;
}

}  // namespace rankscope
