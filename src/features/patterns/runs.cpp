// The table of instances, in runs of fellows that follow one another.
#include "features/common/describe.hpp"
#include "features/patterns/tables.hpp"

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

Row row_of(const Found& found, const InstanceRun& run) {
  const Cost& sum = run.cost;
  const Placed& placed = found.placed_of(run.first);
  const Location& location = found.location_of(found.matches.instances[run.first].first);
  return {placed.pattern->name,
          show_parameters(placed.parameters),
          sorted_ranks(placed),
          seconds(sum.span.begin),
          seconds(sum.span.end),
          run.count,
          sum.messages,
          sum.bytes,
          seconds(sum.in_mpi),
          seconds(sum.waiting),
          site_cell(location),
          caller_cell(location),
          sending_sites(found, placed),
          text_or_null(other_names(placed))};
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
    std::ranges::stable_sort(order, {}, [&](InstanceId id) { return found->cost_of(id).span.begin; });
    table.streamed_rows = order.size();
    table.stream = [found, order = std::move(order)](const RowVisitor& visit) {
      for (const InstanceId id : order)
        if (!visit(row_of(*found, {id, 1, found->cost_of(id)}))) return;
    };
    return table;
  }
  for (const InstanceRun& run : found->runs) table.rows.push_back(row_of(*found, run));
  return table;
}

}  // namespace rankscope::patterns
