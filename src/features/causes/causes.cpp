#include "features/common/causes.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/delays/critical_path.hpp"
#include "engine/time/efficiency.hpp"
#include "features/causes/feature.hpp"
#include "features/common/describe.hpp"
#include "features/common/items.hpp"

namespace rankscope {
namespace {

/// The time that the mean rank spends in each group of items.
std::map<std::string, double> mean_by_group(const Run& run, const Timelines& timelines) {
  const Interval span = measured_span(run.trace);
  std::vector<PathStep> whole;
  double ranks = 0;
  for (const int rank : run.selection.ranks()) {
    const std::vector<Thread>& threads = run.trace.ranks[rank].threads;
    for (size_t thread = 0; thread < threads.size(); ++thread)
      if (thread == 0 || threads[thread].is_device) whole.push_back({timelines.ids.of(rank, thread), span});
    ranks += threads.empty() ? 0 : 1;
  }
  std::map<std::string, double> means;
  for (const Item& item : all_items(timelines, charge_steps(timelines, whole, run.selection)))
    means[group_of(run.trace, item)] += item.cost.all / ranks;
  return means;
}

Table path_table(const Run& run, const Timelines& timelines, Report& report) {
  const std::vector<Item> items =
      all_items(timelines, charge_steps(timelines, find_critical_path(timelines), run.selection));
  std::map<std::string, double> means = mean_by_group(run, timelines);
  std::vector<std::string> groups;
  std::map<std::string, double> on_path;
  for (const Item& item : items) on_path[groups.emplace_back(group_of(run.trace, item))] += item.cost.all;
  const double length = total_of(items);
  double all_imbalance = 0;
  Table table =
      item_table("critical_path", "The critical path, by rank and code", {{"imbalance_s", Unit::seconds, 2}});
  for (size_t i = 0; i < items.size(); ++i) {
    const double imbalance = items[i].cost.all * std::max(0.0, 1 - means[groups[i]] / on_path[groups[i]]);
    all_imbalance += imbalance;
    table.rows.push_back(item_row(run.trace, items[i], length, {imbalance / 1e9}));
  }
  report.summary.push_back(fmt::format("The critical path takes {}, of which {} is imbalance.",
                                       show_seconds(length / 1e9), show_seconds(all_imbalance / 1e9)));
  return table;
}

Report analyse(const Request& request) {
  const Run& run = request.run();
  const std::vector<Item> items = delay_items(run);
  Report report{
      .summary = {fmt::format("The ranks wait {}{} in all.", run.trace.has_streams() ? "for each other " : "",
                              show_seconds(total_of(items) / 1e9))}};
  report.tables.push_back(causes_table(run.trace, items));
  report.tables.push_back(path_table(run, run.engine.get<Timelines>(), report));
  for (Cause& cause : find_causes(run, items)) report.findings.push_back(std::move(cause.finding));
  return report;
}

}  // namespace

Command causes_command() {
  return {.name = "causes",
          .help = "Which rank and line cost the others their waiting; the critical path",
          .analyse = analyse,
          .is_shared = true,
          .filters_calls = true};
}

}  // namespace rankscope
