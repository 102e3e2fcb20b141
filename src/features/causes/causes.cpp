#include "features/causes/causes.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/delays/critical_path.hpp"
#include "features/common/describe.hpp"
#include "features/common/items.hpp"
#include "features/efficiency/efficiency.hpp"

namespace rankscope {
namespace {

/// Text shows `code`, which says all that these do.
constexpr int only_in_data = Field::never_in_text;

double total_of(std::span<const Item> items) {
  double total = 0;
  for (const Item& item : items) total += item.cost.all;
  return total;
}

Table item_table(const char* name, const char* title, std::initializer_list<Field> more) {
  Table table{name,
              title,
              {{"rank", Unit::number},
               {"site", Unit::site, only_in_data},
               {"seconds", Unit::seconds},
               {"share", Unit::share, 1}}};
  table.fields.insert(table.fields.end(), more);
  table.fields.insert(table.fields.end(), {{"code"},
                                           {"caller", Unit::function, only_in_data},
                                           {"function", Unit::function, only_in_data},
                                           {"called_from", Unit::site, 3},
                                           {"kind", Unit::plain, only_in_data}});
  table.rows_in_text = 8;
  return table;
}

Row item_row(const Trace& trace, const Item& item, double total, std::initializer_list<Cell> more) {
  const Location& location = location_of(trace, item);
  Row row = {item.rank, site_cell(location), item.cost.all / 1e9, item.cost.all / total};
  row.insert(row.end(), more);
  const bool has_caller = item.called_from.exists() && !trace.locations[item.called_from].file.empty();
  std::string code = describe_item(trace, item);
  if (constexpr std::string_view filler = "the code "; code.starts_with(filler)) code.erase(0, filler.size());
  row.insert(row.end(), {code, caller_cell(location), text_or_null(function_of(trace, item)),
                         has_caller ? site_cell(trace.locations[item.called_from]) : Cell(),
                         std::string(kind_of(trace, item))});
  return row;
}

/// The time that the mean rank spends in each group of items.
std::map<std::string, double> mean_by_group(const Run& run, const Timelines& activities) {
  const Interval span = measured_span(run.trace);
  std::vector<PathStep> whole;
  for (const int rank : run.selection.ranks())
    if (!run.trace.ranks[rank].threads.empty()) whole.push_back({activities.first_timeline[rank], span});
  std::map<std::string, double> means;
  for (const Item& item : all_items(activities, charge_steps(activities, whole, run.selection)))
    means[group_of(run.trace, item)] += item.cost.all / static_cast<double>(whole.size());
  return means;
}

Table path_table(const Run& run, const Timelines& activities, Report& report) {
  const std::vector<Item> items =
      all_items(activities, charge_steps(activities, find_critical_path(activities), run.selection));
  std::map<std::string, double> means = mean_by_group(run, activities);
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

std::vector<Item> delays_of_selected_ranks(const Run& run) {
  Selection everyone = run.selection;
  everyone.keep_ranks(Selection(run.trace).ranks());
  const Timelines activities(run.trace);
  std::vector<Item> items = all_items(activities, find_delays(activities, everyone).charges);
  std::erase_if(items, [&](const Item& item) { return !run.selection.has_rank(item.rank); });
  return items;
}

Report analyse(const Request& request) {
  const Run& run = request.run();
  const Timelines activities(run.trace);
  const Delays delays = find_delays(activities, run.selection);
  const std::vector<Item> items = all_items(activities, delays.charges);
  Report report{.summary = {fmt::format("The ranks wait {} in all.", show_seconds(total_of(items) / 1e9))}};
  report.tables.push_back(causes_table(run.trace, items));
  report.tables.push_back(path_table(run, activities, report));
  for (Cause& cause : find_causes(run, delays, items)) report.findings.push_back(std::move(cause.finding));
  return report;
}

}  // namespace

Table causes_table(const Trace& trace, std::span<const Item> items) {
  Table table = item_table("causes", "What the waiting is charged to",
                           {{"direct_s", Unit::seconds, 4}, {"knock_on_s", Unit::seconds, 2}});
  const double total = total_of(items);
  for (const Item& item : items)
    table.rows.push_back(item_row(
        trace, item, total, {item.cost.direct / 1e9, std::max(0.0, item.cost.all - item.cost.direct) / 1e9}));
  return table;
}

Table caused_waits(const Request& request, std::string_view kind) {
  const std::string name = "caused_waits";
  const Run& run = request.run();
  const bool is_wanted = request.arguments.text("table").value_or(name) == name;
  Table table = causes_table(run.trace, is_wanted ? delays_of_selected_ranks(run) : std::vector<Item>());
  std::erase_if(table.rows, [&](const Row& row) { return std::get<std::string>(row.back().value) != kind; });
  table.name = name;
  table.title = "What it cost other ranks in waiting";
  table.when_empty = "";
  table.rows_in_text = 5;
  return table;
}

Command causes_command() {
  return {"causes", "Which rank and line cost the others their waiting; the critical path", analyse};
}

}  // namespace rankscope
