// The tables of `states`.
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "features/states/study.hpp"

namespace rankscope::states {
namespace {

constexpr size_t most_drawn_entities = 64;

Table table_for_plots(std::string name, std::string title, std::vector<Field> fields) {
  return {.name = std::move(name), .title = std::move(title), .fields = std::move(fields), .in_text = false};
}

Table shares_table(const Study& study) {
  Table table{"states",
              "States",
              {{"entity"},
               {"state"},
               {"share", Unit::share},
               {"mean_holding_s", Unit::seconds},
               {"visits", Unit::count}}};
  const auto add = [&](const std::string& entity, const std::vector<Occupancy>& occupancies) {
    for (const Occupancy& occupancy : occupancies)
      table.rows.push_back(
          {entity, study.name(occupancy.state), occupancy.share, occupancy.mean_holding, occupancy.visits});
  };
  if (study.all().entities.size() > 1) add("all", study.census.pooled);
  for (size_t entity = 0; entity < study.all().entities.size(); ++entity)
    add(study.all().entities[entity].entity, study.census.by_entity[entity]);
  if (table.rows.size() > table.rows_in_text) table.rows_in_text = study.census.plotted.size();
  return table;
}

Table commonest_transitions_table(const Study& study) {
  Table table{"transitions",
              "Transitions, commonest first",
              {{"from"}, {"to"}, {"probability", Unit::share}, {"count", Unit::count}}};
  for (const sequences::Chain::Node& node : study.chain.nodes)
    for (const sequences::Chain::Edge& edge : node.edges)
      table.rows.push_back(
          {node.state.name, study.chain.nodes[edge.to].state.name, edge.probability, edge.count});
  std::ranges::stable_sort(table.rows, std::greater(),
                           [](const Row& row) { return std::get<int64_t>(row.back().value); });
  table.rows_in_text = 10;
  return table;
}

Table periods_table(const Study& study) {
  Table table{"periods", "Periods", {{"period_s", Unit::seconds}, {"power", Unit::share}, {"state"}}};
  for (const Period& period : study.periods)
    table.rows.push_back({period.seconds, period.power, study.name(period.state)});
  table.when_empty = "none that chance would not explain";
  table.rows_in_text = 5;
  return table;
}

Table cycles_table(const Study& study) {
  Table table{"composites",
              "Composite states",
              {{"state"}, {"step", Unit::number}, {"part"}, {"mean_s", Unit::seconds}}};
  for (const Occupancy& occupancy : study.census.pooled) {
    const sequences::State& state = study.all().states[occupancy.state];
    for (size_t step = 0; step < state.cycle.size(); ++step)
      table.rows.push_back({state.name, step + 1, state.cycle[step].first, state.cycle[step].second});
  }
  table.when_empty = "";
  return table;
}

Table recipe_lines_table(const Extracted& extracted) {
  Table table = table_for_plots("recipe", "Recipe", {{"line"}, {"note"}});
  for (size_t step = 0; step < extracted.recipe.size(); ++step) {
    const std::string text = sequences::recipe_text({extracted.recipe[step]});
    const std::vector<std::string_view> lines = split(trimmed(text), '\n');
    table.rows.push_back(
        {std::string(lines.back()), step < extracted.notes.size() ? extracted.notes[step] : Cell()});
  }
  return table;
}

Table spectrum_table(const Study& study) {
  Table table =
      table_for_plots("spectrum", "Spectrum", {{"state"}, {"frequency_hz"}, {"power", Unit::share}});
  for (size_t row = 0; row < study.spectra.size(); ++row)
    for (const Peak point : study.spectra[row])
      table.rows.push_back({study.name(study.census.plotted[row]), point.hertz, point.power});
  return table;
}

Table histogram_table(const Study& study) {
  Table table = table_for_plots(
      "holding", "Holding times",
      {{"state"}, {"low_s", Unit::seconds}, {"high_s", Unit::seconds}, {"count", Unit::count}});
  for (size_t row = 0; row < study.census.plotted.size(); ++row)
    for (size_t bin = 0; bin < study.holding[row].size(); ++bin)
      if (const auto count = static_cast<int64_t>(study.holding[row][bin]); count > 0)
        table.rows.push_back(
            {study.name(study.census.plotted[row]), holding_edge(bin), holding_edge(bin + 1), count});
  return table;
}

Table occupancy_table(const Study& study) {
  Table table = table_for_plots("occupancy", "Share of the time so far",
                                {{"time_s", Unit::moment}, {"state"}, {"share", Unit::share}});
  const size_t bins = study.occupancy[0].size();
  for (size_t bin = 0; bin < bins; ++bin)
    for (size_t row = 0; row < study.census.plotted.size(); ++row)
      table.rows.push_back({bin_edge(study.census.span, bin + 1, bins), study.name(study.census.plotted[row]),
                            study.occupancy[row][bin]});
  return table;
}

/// Calls `use(event, state, begin, holding)` for the entity's visits, until it returns false. Gaps are no
/// events.
template <class Use>
bool for_each_event(const Sequence& sequence, const Use& use) {
  size_t event = 0;
  for (size_t index = 0; index < sequence.visits.size(); ++index)
    if (const auto [begin, state] = sequence.visits[index];
        state.exists() && !use(++event, state, begin, sequence.holding(index)))
      return false;
  return true;
}

std::vector<Row> timeline_rows(const Study& study, size_t entity, size_t points) {
  const Sequence& sequence = study.all().entities[entity];
  std::vector<Row> rows;
  const bool is_exact = for_each_event(sequence, [&](size_t event, StateId state, Time begin, Time holding) {
    rows.push_back({sequence.entity, seconds(begin), seconds(begin + holding), study.name(state)});
    return event <= points;
  });
  if (is_exact) return rows;
  rows.clear();
  const Interval span = study.census.span;
  const std::vector<StateId> bins = dominant_states(sequence, span, points);
  for (size_t first = 0, end = 0; first < points; first = end) {
    while (end < points && bins[end] == bins[first]) ++end;
    if (bins[first].exists())
      rows.push_back({sequence.entity, bin_edge(span, first, points), bin_edge(span, end, points),
                      study.name(bins[first])});
  }
  return rows;
}

Table state_timeline_table(const Study& study, size_t points) {
  Table table = table_for_plots("timeline", "State against time",
                                {{"entity"}, {"start_s", Unit::moment}, {"end_s", Unit::moment}, {"state"}});
  for (std::vector<Row>& rows :
       map_in_parallel(std::min(most_drawn_entities, study.all().entities.size()),
                       [&](size_t entity) { return timeline_rows(study, entity, points); }))
    std::ranges::move(rows, std::back_inserter(table.rows));
  return table;
}

Table event_order_table(const Study& study, size_t points) {
  Table table = table_for_plots("order", "State against event number",
                                {{"entity"}, {"event", Unit::number}, {"state"}, {"start_s", Unit::moment}});
  const std::span entities(study.all().entities);
  for (const Sequence& sequence : entities.first(std::min(most_drawn_entities, entities.size())))
    for_each_event(sequence, [&](size_t event, StateId state, Time begin, Time) {
      table.rows.push_back({sequence.entity, event, study.name(state), seconds(begin)});
      return event < points;
    });
  return table;
}

Table every_visit_table(const std::shared_ptr<const Study>& study) {
  Table table = table_for_plots("visits", "Visits",
                                {{"entity"},
                                 {"event", Unit::number},
                                 {"state"},
                                 {"start_s", Unit::moment},
                                 {"holding_s", Unit::seconds}});
  table.streamed_rows = study->census.visits;
  table.stream = [study](const RowVisitor& visit) {
    for (const Sequence& sequence : study->all().entities)
      if (!for_each_event(sequence, [&](size_t event, StateId state, Time begin, Time holding) {
            return visit({sequence.entity, event, study->name(state), seconds(begin), seconds(holding)});
          }))
        return;
  };
  return table;
}

}  // namespace

std::vector<Table> study_tables(const std::shared_ptr<const Study>& study, size_t points) {
  std::vector<Table> tables;
  for (const auto make : {shares_table, commonest_transitions_table, periods_table, cycles_table,
                          spectrum_table, histogram_table, occupancy_table})
    tables.insert(tables.end(), make(*study));
  tables.push_back(state_timeline_table(*study, points));
  tables.push_back(event_order_table(*study, points));
  tables.push_back(recipe_lines_table(study->extracted));
  tables.push_back(every_visit_table(study));
  return tables;
}

}  // namespace rankscope::states
