#include "features/patterns/runs.hpp"

#include "base/statistics.hpp"
#include "features/common/describe.hpp"

namespace rankscope::patterns {
namespace {

Cell sending_sites(const Found& found, const Placed& placed) {
  std::set<Location> locations;
  for (const auto& [line, count] : placed.lines)
    if (const SiteId site = found.graph.sites[line];
        collective_named(found.run.trace.function_of(site).name) == nullptr)
      locations.insert(found.run.trace.location_of(site));
  std::string text;
  for (std::optional<std::string> last; const Location& location : locations)
    if (const auto site = location.site(); site && site != std::exchange(last, site))
      text += (text.empty() ? "" : ", ") + *site;
  return text_or_null(text);
}

/// Of whole instances of one `Placed`.
Row row_of(const Found& found, std::span<const InstanceId> run) {
  Cost sum;
  for (const InstanceId id : run) sum.add(found.costs.instances[id]);
  const Placed& placed = found.placed_of(run.front());
  const Location& location = found.location_of(found.matches.instances[run.front()].first);
  return {placed.pattern->name,
          show_parameters(placed.parameters),
          sorted_ranks(placed),
          seconds(sum.span.begin),
          seconds(sum.span.end),
          std::ssize(run),
          sum.messages,
          sum.bytes,
          seconds(sum.in_mpi),
          seconds(sum.waiting),
          site_cell(location),
          caller_cell(location),
          sending_sites(found, placed),
          text_or_null(other_names(placed))};
}

/// Nine pauses in ten count as usual, so that several instances an iteration still make one run.
void add_runs(const Found& found, const std::vector<InstanceId>& series,
              std::vector<std::vector<InstanceId>>& runs) {
  const auto step_of = [&](size_t at) -> int64_t {
    return found.graph.items[found.matches.instances[series[at]].first].send_step;
  };
  std::vector<int64_t> pauses(series.size());  // before each, in events of the rank that has its first item
  for (size_t at = 1; at < series.size(); ++at) pauses[at] = std::abs(step_of(at) - step_of(at - 1));
  const int64_t longest =
      series.size() < 2 ? 0 : 4 * quantile(std::vector(pauses.begin() + 1, pauses.end()), 0.9) + 16;
  bool goes_on = false;
  for (size_t at = 0; at < series.size(); ++at) {
    goes_on &= !found.matches.instances[series[at]].broken && pauses[at] <= longest;
    if (!found.is_whole_and_selected(series[at])) continue;
    if (!std::exchange(goes_on, true)) runs.emplace_back();
    runs.back().push_back(series[at]);
  }
}

}  // namespace

Table instances_table(const std::shared_ptr<const Found>& found, bool each) {
  Table table{"instances",
              each ? "Instances" : "Runs of instances",
              {{"pattern"},
               {"parameters", Unit::plain, 5},
               {"ranks"},
               {"start_s", Unit::moment},
               {"end_s", Unit::moment, 5},
               {"repeats", Unit::repeats},
               {"messages", Unit::count, 4},
               {"bytes", Unit::bytes, 6},
               {"mpi_s", Unit::seconds},
               {"wait_s", Unit::seconds, 3},
               {"site", Unit::site, 2},
               {"caller", Unit::function, 2},
               {"sites", Unit::plain, Field::never_in_text},
               {"also", Unit::plain, Field::never_in_text}}};
  if (each) {
    std::vector<InstanceId> order;
    for (InstanceId id(0); id < found->matches.instances.size(); ++id)
      if (found->is_whole_and_selected(id)) order.push_back(id);
    found->sort_by_start(order);
    table.streamed_rows = order.size();
    table.stream = [found, order = std::move(order)](const RowVisitor& visit) {
      for (const InstanceId& id : order)
        if (!visit(row_of(*found, {&id, 1}))) return;
    };
    return table;
  }
  std::vector<std::vector<InstanceId>> runs;
  for (const std::vector<InstanceId>& series : found->series) add_runs(*found, series, runs);
  std::ranges::stable_sort(runs, {},
                           [&](const auto& run) { return found->costs.instances[run.front()].span.begin; });
  for (const std::vector<InstanceId>& run : runs) table.rows.push_back(row_of(*found, run));
  return table;
}

}  // namespace rankscope::patterns
