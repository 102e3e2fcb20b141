#include <fmt/core.h>

#include "base/sharing.hpp"
#include "base/text.hpp"
#include "engine/replay/ideal.hpp"
#include "engine/time/site_times.hpp"
#include "engine/time/time_use.hpp"
#include "features/common/breakdown.hpp"
#include "features/common/crowding.hpp"
#include "features/common/describe.hpp"
#include "features/common/device_tables.hpp"
#include "features/common/time_table.hpp"
#include "features/common/wait_findings.hpp"
#include "features/report/decline.hpp"
#include "features/report/device_findings.hpp"
#include "features/report/feature.hpp"
#include "features/report/gains.hpp"
#include "features/report/own_costs.hpp"
#include "features/report/performance.hpp"
#include "features/report/ranking.hpp"

namespace rankscope {
namespace {

std::string ranks_text(size_t shown, size_t all) {
  return (shown < all ? fmt::format("{} of ", shown) : "") + show_count(static_cast<int64_t>(all), "rank");
}

void introduce(const Run& run, const Efficiency& efficiency, Report& report) {
  report.summary.push_back(fmt::format(
      "{}: {}{} for {}{}.", run.name, ranks_text(efficiency.ranks.size(), run.trace.ranks.size()),
      efficiency.seats > efficiency.ranks.size() ? fmt::format(" with {} threads", efficiency.seats) : "",
      show_seconds(seconds(efficiency.span)), run.trace.complete ? "" : " (incomplete)"));
}

void summarise(const Run& run, const Efficiency& efficiency, Report& report) {
  if (efficiency.span == 0) return;
  if (const std::vector<std::string> devices = describe_devices(run); !devices.empty()) {
    report.summary.insert(report.summary.end(), devices.begin(), devices.end());
    report.summary.push_back(fmt::format("Hosts spend {}.", describe_time(run)));
    return;
  }
  const ThreadFactors factors = thread_factors(efficiency);
  const bool has_threads =
      efficiency.threads && (efficiency.seats > efficiency.ranks.size() || factors.threads < 0.99);
  report.summary.push_back(
      fmt::format("{} spend {}.", has_threads ? "Threads" : "Ranks", describe_time(run)));
  if (std::string costs = describe_own_costs(run); !costs.empty()) report.summary.push_back(std::move(costs));
  if (!efficiency.parallel || !efficiency.load_balance || !efficiency.communication) return;
  report.summary.push_back(
      has_threads
          ? fmt::format("Parallel efficiency {} = MPI {} x threads {}.", show_share(*efficiency.parallel),
                        show_share(factors.mpi.value_or(0)), show_share(factors.threads.value_or(0)))
          : fmt::format("Parallel efficiency {} = load balance {} x communication {}.",
                        show_share(*efficiency.parallel), show_share(*efficiency.load_balance),
                        show_share(*efficiency.communication)));
}

Table findings_table(const std::vector<Finding>& findings) {
  Table table{"findings",
              "Findings",
              {{"kind"},
               {"seconds", Unit::seconds},
               {"share", Unit::share},
               {"ranks"},
               site_field,
               caller_field,
               {"message", Unit::plain, 1}}};
  table.in_text = false;
  for (const Finding& f : findings)
    table.rows.push_back({f.kind, f.seconds, f.share, f.ranks, f.site, text_or_null(f.caller), f.message});
  return table;
}

/// The few largest waits, if they are large enough to name.
Table costliest_waits(const Run& run, std::span<const WaitSum> waits) {
  const Time total = rank_time(run.trace, run.selection);
  size_t count = 0;
  while (count < std::min<size_t>(waits.size(), 5) && is_significant(10 * waits[count].time, total)) ++count;
  Table table = sites_table(run.trace, waits.first(count), total);
  table.name = "waits";
  return table;
}

/// Why the job did not finish comes before all else.
void add_verdict(const Verdict& verdict, Report& report) {
  if (!verdict.sentence.empty()) report.summary.push_back(verdict.sentence);
  for (Finding& finding : report.findings)
    if (finding.part_of) *finding.part_of += verdict.findings.size();
  report.findings.insert(report.findings.begin(), verdict.findings.begin(), verdict.findings.end());
}

/// Says what a trace with no calls holds instead, if anything.
bool name_other_content(const Run& run, std::vector<std::string>& summary) {
  const std::vector<std::string> before = summary;
  for (const Feature& feature : all_features()) {
    if (feature.mention != nullptr) feature.mention(run, Summary::report_without_calls, summary);
    if (summary != before) return true;
  }
  if (run.trace.phases.empty()) return false;
  summary.push_back("It holds phases and no calls. Next: " + run.command_line("profile"));
  return true;
}

Table regions_table(const Run& run) {
  std::map<std::string, SiteTime> by_name;
  for (const SiteTime& site : time_by_site(run.trace, run.selection)) {
    if (is_between_threads(run.trace, site.site) ||
        run.trace.function_of(site.site).role >= DeviceRole::synchronise)
      continue;
    SiteTime& sum = by_name[run.trace.function_of(site.site).name];
    sum.calls += site.calls;
    sum.self += site.self;
  }
  std::vector<std::pair<std::string, SiteTime>> sorted(by_name.begin(), by_name.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.self; });
  Table regions{"regions",
                "Longest regions, by their own time, summed over threads and streams",
                {{"function", Unit::function}, {"calls", Unit::count}, {"self_s", Unit::seconds}}};
  regions.rows_in_text = 10;
  for (const auto& [name, sum] : sorted) regions.rows.push_back({name, sum.calls, seconds(sum.self)});
  return regions;
}

/// Efficiencies and waits mean nothing without MPI, so this gives the regions that took longest.
Report report_without_mpi(const Run& run, const Efficiency& efficiency) {
  const Table regions = regions_table(run);
  const Efficiency undefined{.span = efficiency.span, .ranks = efficiency.ranks};
  Report report{.tables = {findings_table({}), efficiency_table({&run, 1}, {&undefined, 1}), regions,
                           unseen_table(run.trace)}};
  report.tables[1].in_text = false;
  const Time whole = run.selection.window().within({0, run.trace.duration}).length();
  introduce(run, regions.rows.empty() ? Efficiency{.span = whole, .ranks = efficiency.ranks} : efficiency,
            report);
  if (regions.rows.empty() && name_other_content(run, report.summary)) {
    report.tables[2].when_empty = "";
    return report;
  }
  report.summary.push_back(fmt::format(
      "The trace has no MPI calls, so there are no waits or efficiencies. Next: {}{}",
      run.command_line("profile"), run.trace.metrics.empty() ? "" : ", or " + run.command_line("counters")));
  return report;
}

/// The results of the analyses that go through the whole run.
struct Survey {
  std::vector<WaitSum> waits;
  std::vector<Finding> losses, faults, hazards;
  std::optional<Finding> decline;
};

std::vector<Finding> gather_hazards(const Run& run) {
  std::vector<Finding> all;
  for (const Feature& feature : all_features())
    if (feature.hazards != nullptr) std::ranges::move(feature.hazards(run), std::back_inserter(all));
  return all;
}

/// A feature's search for faults is the work of one process.
std::vector<Finding> find_faults(const Run& run) {
  const auto of_feature = [&](size_t index) {
    const auto find = all_features()[index].faults;
    return find != nullptr ? find(run) : std::vector<Finding>();
  };
  std::vector<Finding> all;
  for (auto& found : share_out(all_features().size(), of_feature))
    std::ranges::move(found, std::back_inserter(all));
  return all;
}

/// Each has stretches that use one core only, so they run side by side. Several processes share each in turn.
/// Those that give their memory back come first, so that on few cores the others reuse it.
Survey survey(const Run& run, const Efficiency& efficiency) {
  Survey found{merge_ranks(run.trace, sum_waits_by_thread(run.engine, run.selection, WaitsAre::kept))};
  const std::array<std::function<void()>, 5> tasks = {
      [&] { found.faults = find_faults(run); }, [&] { found.decline = find_decline(run); },
      [&] { found.hazards = gather_hazards(run); },
      [&] { found.losses = find_losses(run, efficiency, found.waits); },
      [&] { run.engine.get<TimeUse>(run.selection); }};
  if (spmd::size() > 1)
    for (const auto& task : tasks) task();
  else
    for_each_in_parallel(tasks.size(), [&](size_t index) { tasks[index](); });
  return found;
}

const char* describe_no_findings(const Run& run) {
  const Time total = rank_time(run.trace, run.selection);
  return is_significant(total / 4, total)
             ? "Found nothing significant: every cost is under 5% of the ranks' time, or under 10 ms."
             : "This is too short to judge: a cost of under 10 ms cannot be told from noise.";
}

}  // namespace

Report make_report(const Request& request) {
  const Run& run = request.run();
  Efficiency efficiency = measure_efficiency(run.trace, run.selection);
  const auto in_mpi = [](const Function& function) { return is_mpi(function.kind); };
  if (std::ranges::none_of(run.trace.functions, in_mpi) && !run.trace.has_states &&
      !run.trace.has_streams() && efficiency.seats == efficiency.ranks.size())
    return report_without_mpi(run, efficiency);
  auto [waits, losses, faults, hazards, decline] = survey(run, efficiency);

  Report report{.findings = std::move(losses)};
  std::ranges::move(find_own_costs(run), std::back_inserter(faults));
  std::ranges::move(find_machine_faults(run), std::back_inserter(faults));
  std::ranges::move(find_device_losses(run, report.findings), std::back_inserter(faults));
  for (Finding& fault : faults) add_fault(std::move(fault), report.findings);
  if (decline) add_decline(std::move(*decline), report.findings);
  std::ranges::move(find_hot_spots(run, report.findings), std::back_inserter(report.findings));
  introduce(run, efficiency, report);
  summarise(run, efficiency, report);
  for (const Feature& feature : all_features())
    if (feature.mention != nullptr) feature.mention(run, Summary::report, report.summary);
  if (efficiency.span == 0) report.summary.emplace_back("Nothing was recorded in this selection.");
  for (const Feature& feature : all_features())
    if (!run.trace.complete && feature.verdict != nullptr)
      add_verdict(from_leader([&] { return feature.verdict(run); }), report);
  for (const Finding& hazard : hazards)
    if (report.warnings.empty() || (&hazard - 1)->kind != hazard.kind)
      report.warnings.push_back(lower_case(hazard.title) + " (see the findings)");
  if (report.findings.empty() && hazards.empty() && run.trace.complete && !run.trace.hides_waits() &&
      efficiency.span > 0 && run.engine.get<TimeUse>(run.selection)->knows(Spent::device_runtime))
    report.summary.push_back(
        fmt::format("{} For the details, see: {}", describe_no_findings(run), run.command_line("profile")));

  for (const Finding& hazard : hazards) add_after_delays(hazard, report.findings);
  std::optional<Table> gains;
  if (request.arguments.has("gains")) {
    add_serialisation_and_transfer(run.engine, run.selection, efficiency);
    std::vector<ThreadFinding> of_threads = find_thread_losses(run, efficiency, waits);
    for_own_share(1, [&](size_t) { gains = predict_gains(run, std::move(of_threads), report); });
  }
  report.tables = {findings_table(report.findings), efficiency_table({&run, 1}, {&efficiency, 1}),
                   costliest_waits(run, waits)};
  if (run.trace.has_streams())
    std::ranges::move(device_tables(run), std::inserter(report.tables, report.tables.begin() + 2));
  if (run.trace.has_device_roles()) report.tables.emplace_back(regions_table(run)).rows_in_text = 5;
  if (gains) report.tables.push_back(std::move(*gains));
  report.tables.push_back(time_table(run));
  report.tables.push_back(unseen_table(run.trace));
  report.tables[1].in_text = false;
  return report;
}

}  // namespace rankscope
