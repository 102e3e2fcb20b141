#include "features/common/crowding.hpp"

#include <fmt/core.h>

#include <map>

#include "base/text.hpp"
#include "engine/time/descheduled.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/time_use.hpp"
#include "engine/waits/wait_sums.hpp"

namespace rankscope {
namespace {

struct Crowd {
  std::string host;
  std::vector<int> cpus;
  std::vector<int> ranks;
  size_t threads = 0;
};

/// Sets of cores to which more working threads are confined than they have cores.
std::vector<Crowd> find_crowds(const Trace& trace) {
  std::map<std::string, std::map<std::vector<int>, std::vector<int>>> by_host;
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
    if (!trace.ranks[rank].cpus.empty())
      by_host[trace.ranks[rank].host][trace.ranks[rank].cpus].push_back(rank);
  std::vector<Crowd> crowds;
  for (const auto& [host, bindings] : by_host) {
    for (const auto& [cpus, own] : bindings) {
      Crowd crowd{host, cpus};
      for (const auto& [others, ranks] : bindings)
        if (std::ranges::includes(cpus, others))
          crowd.ranks.insert(crowd.ranks.end(), ranks.begin(), ranks.end());
      std::ranges::sort(crowd.ranks);
      for (const int rank : crowd.ranks) crowd.threads += trace.ranks[rank].seats();
      if (crowd.threads > cpus.size()) crowds.push_back(std::move(crowd));
    }
  }
  return crowds;
}

std::string describe_crowds(const std::vector<Crowd>& crowds) {
  const Crowd& first = crowds.front();
  if (first.threads > first.ranks.size())
    return fmt::format(
        "The {} threads of {} share {} on {} (CPU {}). Start fewer threads, or give each rank more cores.",
        first.threads, show_ranks(first.ranks), show_count(std::ssize(first.cpus), "core"), first.host,
        show_ranges(first.cpus, 20));
  return fmt::format(
      "{} share {} on {} (CPU {}){}. Start fewer ranks there, or bind each to a core of its own.",
      capitalised(show_ranks(first.ranks)), show_count(std::ssize(first.cpus), "core"), first.host,
      show_ranges(first.cpus, 20),
      crowds.size() > 1 ? fmt::format(", and so do {}", show_count(std::ssize(crowds) - 1, "more group"))
                        : "");
}

}  // namespace

std::vector<Finding> find_machine_faults(const Run& run) {
  const Time total = rank_time(run.trace, run.selection);
  const Interval window = measured_span(run.trace).within(run.selection.window());
  TimeByRank by_rank;
  Time lost = 0;
  for (const int rank : run.selection.ranks()) {
    const Descheduled descheduled =
        time_descheduled(run.trace, run.trace.ranks[rank], window).value_or(Descheduled());
    // Only the main thread is measured, and stands for the others.
    by_rank.emplace_back(rank, static_cast<Time>(descheduled.share * run.trace.ranks[rank].seats() *
                                                 static_cast<double>(run.selection.overlap(rank, window))));
    // But it may only wait for them.
    if (run.trace.ranks[rank].seats() > 1)
      by_rank.back().second =
          std::max(by_rank.back().second,
                   run.engine.get<TimeUse>(run.selection)->ranks[by_rank.size() - 1][Spent::descheduled]);
    lost += by_rank.back().second;
  }
  // Ranks that share a core but take turns at sleeping lose nothing by it.
  if (!is_significant(lost / 2, total)) return {};
  Finding finding{.kind = "descheduled",
                  .title = "Ready to run, but without a core",
                  .seconds = seconds(lost),
                  .share = seconds(lost) / seconds(total),
                  .ranks = main_ranks(by_rank),
                  .next = run.command_line("info", "--table ranks")};
  if (const std::vector<Crowd> crowds = find_crowds(run.trace); !crowds.empty()) {
    finding.kind = "shared_core";
    finding.title = crowds.front().threads > crowds.front().ranks.size() ? "More threads than cores"
                                                                         : "Ranks share a core";
    finding.message = describe_crowds(crowds) + " The cost includes such time within calls.";
  } else {
    finding.message =
        fmt::format("Other threads or processes kept {} from running, within calls or between them.",
                    show_ranks(finding.ranks));
  }
  finding.message += " The delays found in this run are partly the machine's.";
  return {finding};
}

}  // namespace rankscope
