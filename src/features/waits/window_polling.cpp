#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/waits/wait_sums.hpp"
#include "features/common/describe.hpp"
#include "features/waits/feature.hpp"
#include "trace/model/window_polls.hpp"

namespace rankscope {

std::vector<Finding> find_window_polling(const Run& run) {
  struct Sum {
    Time time = 0;
    std::map<int, Time> by_rank;
    Interval worst;
  };
  std::map<uint32_t, Sum> by_site;
  for (const int number : run.selection.ranks()) {
    const Rank& rank = run.trace.ranks[number];
    for (const Thread& thread : rank.threads) {
      for (const WindowPolls& loop : find_window_polls(run.trace, rank, thread)) {
        const Time time = run.selection.overlap(number, loop.interval);
        Sum& sum = by_site[loop.site];
        sum.time += time;
        sum.by_rank[number] += time;
        if (time > 0 && loop.interval.length() > sum.worst.length()) sum.worst = loop.interval;
      }
    }
  }
  const Time total = rank_time(run.trace, run.selection);
  std::vector<Finding> findings;
  for (const auto& [site, sum] : by_site) {
    if (!is_significant(sum.time, total)) continue;
    Finding& finding =
        findings.emplace_back(Finding{.kind = window_polling,
                                      .title = "Reading a window in a loop",
                                      .seconds = seconds(sum.time),
                                      .share = seconds(sum.time) / seconds(total),
                                      .ranks = main_ranks({sum.by_rank.begin(), sum.by_rank.end()}),
                                      .start_s = seconds(sum.worst.begin),
                                      .end_s = seconds(sum.worst.end)});
    set_place(finding, run.trace.location_of(SiteId(site)));
    finding.message = fmt::format(
        "{} {} {} again and again, and {} nothing else. A lock or an event of a one-sided library waits that "
        "way, "
        "so look at what the other ranks do meanwhile.",
        capitalised(show_ranks(finding.ranks)), finding.ranks.size() == 1 ? "calls" : "call",
        describe_site(run.trace, SiteId(site)), finding.ranks.size() == 1 ? "transfers" : "transfer");
    finding.next = run.command_line(
        "profile", fmt::format("--from {:.6f}s --to {:.6f}s", *finding.start_s, *finding.end_s));
  }
  return findings;
}

}  // namespace rankscope
