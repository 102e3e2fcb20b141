#include "features/report/performance.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/time/site_times.hpp"
#include "engine/waits/positions.hpp"
#include "features/common/causes.hpp"
#include "features/common/describe.hpp"
#include "features/common/items.hpp"
#include "features/common/wait_findings.hpp"
#include "features/report/ranking.hpp"
#include "features/report/thread_findings.hpp"

namespace rankscope {
namespace {

constexpr double overloaded = 1.05;

/// How much these ranks compute, against the mean.
double load_of(const Efficiency& efficiency, const std::vector<int>& ranks) {
  double sum = 0;
  for (size_t i = 0; i < efficiency.ranks.size(); ++i)
    if (std::ranges::binary_search(ranks, efficiency.ranks[i])) sum += seconds(efficiency.useful[i]);
  return efficiency.mean_useful > 0 ? sum / static_cast<double>(ranks.size()) / efficiency.mean_useful : 0;
}

std::string describe_load(const std::vector<int>& ranks, double load) {
  return fmt::format("{} {} {:.2f} times as long as the mean rank.", capitalised(show_ranks(ranks)),
                     ranks.size() == 1 ? "computes" : "compute", load);
}

/// The delays' costs add up to the waiting, but for rounding. If all of that is too little for a finding, no
/// wait needs to be followed.
bool may_have_causes(const std::vector<WaitSum>& waits, Time total) {
  double waiting = 0;
  for (const WaitSum& sum : waits) waiting += static_cast<double>(sum.time);
  return is_significant(static_cast<Time>(std::min(1.001 * waiting, 9e18)), total);
}

void add_waits(const Run& run, const Efficiency& efficiency, const std::vector<WaitSum>& waits,
               const std::vector<Cause>& explained, Time total, std::vector<Finding>& findings) {
  Time unexplained = 0;
  // A host that waits for a busy GPU loses nothing, and an idle GPU has findings of its own.
  const auto is_within_rank = [&](const WaitSum& sum) {
    return is_between_threads(run.trace, sum.site) || sum.kind == WaitKind::wait_for_device;
  };
  for (const WaitSum& sum : waits) unexplained += is_within_rank(sum) ? 0 : sum.time;
  for (const WaitSum& sum : waits) {
    if (is_within_rank(sum)) continue;
    if (!deserves_finding(sum.time, unexplained, findings.size(), total)) break;
    Finding& finding = findings.emplace_back(describe_wait(run, sum, total));
    for (size_t index = 0; index < explained.size() && !finding.part_of; ++index)
      if (const auto& seen = explained[index].symptoms;
          seen.contains({sum.site, sum.kind}) && 2 * seen.at({sum.site, sum.kind}) >= sum.time)
        finding.part_of = index;
    const std::vector<int> causes = main_ranks(sum.causes);
    if (const double load = load_of(efficiency, causes); load > overloaded && !run.trace.has_streams())
      finding.message += " " + describe_load(causes, load);
    unexplained -= sum.time;
  }
}

void add_imbalance(const Run& run, const Efficiency& efficiency, Time total, std::vector<Finding>& findings) {
  // Serial code and uneven threads would look like imbalance between ranks.
  if (!efficiency.load_balance || efficiency.seats > efficiency.ranks.size() || run.trace.has_streams())
    return;
  const Time longest = std::ranges::max(efficiency.useful);
  Time idle = 0;
  std::vector<int> busiest;
  for (size_t i = 0; i < efficiency.ranks.size(); ++i) {
    idle += longest - efficiency.useful[i];
    if (seconds(efficiency.useful[i]) >= (seconds(longest) + efficiency.mean_useful) / 2)
      busiest.push_back(efficiency.ranks[i]);
  }
  // Imbalance mostly shows as waiting. It is a finding of its own only where it does not.
  Time explained = 0;
  for (const Finding& finding : findings) explained += static_cast<Time>(finding.seconds.value_or(0) * 1e9);
  if (!is_significant((idle - explained) / 2, total)) return;
  findings.push_back({.kind = "load_imbalance",
                      .title = "Load imbalance",
                      .message = describe_load(busiest, load_of(efficiency, busiest)),
                      .seconds = seconds(idle),
                      .share = seconds(idle) / seconds(total),
                      .ranks = busiest,
                      .next = run.command_line("efficiency")});
}

void add_slow_calls(const Run& run, const std::vector<WaitSum>& waits, Time total,
                    std::vector<Finding>& findings) {
  // Without a call's partners, its waiting cannot be told from the rest.
  const auto is_lost = [](const Rank& rank) {
    return rank.ending == Ending::missing || rank.ending == Ending::cut_off;
  };
  if (run.trace.has_gaps || run.trace.hides_waits() || std::ranges::any_of(run.trace.ranks, is_lost)) return;
  const std::vector<SiteId> plain = sites_without_paths(run.trace);
  std::vector<Time> waited(run.trace.sites.size());
  for (const WaitSum& sum : waits) waited[plain[sum.site]] += sum.time;
  for (const BlockedForGood& blocked : find_blocked_for_good(run.trace, run.selection))
    waited[plain[blocked.site]] += blocked.time;
  for (const SiteTime& site : time_by_site(run.trace, run.selection)) {
    const FunctionClass kind = run.trace.function_of(site.site).kind;
    const Time cost = site.self - waited[site.site];
    if (!is_mpi(kind) || kind == FunctionClass::init || kind == FunctionClass::finalize ||
        !is_significant(cost, total))
      continue;
    // On a stream or one of gloo's threads it runs beside the program; with a GPU, only what that leaves idle
    // counts.
    const bool is_in_library = run.trace.function_of(site.site).role == DeviceRole::communication;
    if ((run.trace.has_streams() && kind != FunctionClass::io) ||
        (is_in_library && kind != FunctionClass::completion))
      continue;
    // The sum is over all call paths, so it names none.
    const std::string place = describe_location(run.trace.location_of(site.site));
    const std::string call = describe_call(run.trace, site.site) + (place.empty() ? "" : " from " + place);
    Finding& finding = findings.emplace_back(Finding{
        .kind = "mpi_time",
        .title = kind == FunctionClass::io ? mpi_io_title
                 : is_in_library           ? "Time in gloo"
                                           : "Time in MPI",
        .message = fmt::format("{} takes {} a call beyond any wait for a late partner, in {}.", call,
                               show_seconds(seconds(cost) / static_cast<double>(site.calls)),
                               show_count(static_cast<int64_t>(site.calls), "call")),
        .seconds = seconds(cost),
        .share = seconds(cost) / seconds(total),
        .ranks = site.ranks,
        .next = run.command_line(kind == FunctionClass::point_to_point || kind == FunctionClass::completion
                                     ? "messages"
                                     : "profile")});
    set_place(finding, run.trace.location_of(site.site));
  }
}

/// A rank that waits holds up all its threads.
void insert_by_cost(const Run& run, Finding finding, std::vector<Finding>& findings) {
  const auto place = std::ranges::find_if(findings, [&](const Finding& other) {
    const bool is_of_ranks = other.kind == "cause" && !other.ranks.empty();
    const double weight = is_of_ranks ? run.trace.ranks[other.ranks.front()].seats() : 1;
    return !other.part_of && other.seconds.value_or(0) * weight < finding.seconds;
  });
  insert_finding(place - findings.begin(), std::move(finding), findings);
}

}  // namespace

std::vector<Finding> find_losses(const Run& run, const Efficiency& efficiency,
                                 const std::vector<WaitSum>& waits) {
  const Time total = rank_time(run.trace, run.selection);
  const std::vector<Cause> causes =
      may_have_causes(waits, total) ? find_causes_between_ranks(run) : std::vector<Cause>();
  std::vector<Finding> others;
  add_waits(run, efficiency, waits, causes, total, others);
  add_slow_calls(run, waits, total, others);
  add_imbalance(run, efficiency, total, others);
  std::ranges::stable_sort(others, std::greater(), &Finding::seconds);

  std::vector<Finding> findings;
  for (const Cause& cause : causes) {
    Finding& finding = findings.emplace_back(cause.finding);
    if (const double load = load_of(efficiency, finding.ranks); load > overloaded && !cause.is_asleep &&
                                                                !run.trace.has_streams() &&
                                                                kind_of(run.trace, cause.largest) != "io")
      finding.message += " " + describe_load(finding.ranks, load);
    if (findings.size() == 1 && finding.title == "Delay") finding.next = run.command_line("causes");
  }
  std::ranges::move(others, std::back_inserter(findings));
  for (ThreadFinding& found : find_thread_losses(run, efficiency, waits))
    insert_by_cost(run, std::move(found.finding), findings);
  return findings;
}

}  // namespace rankscope
