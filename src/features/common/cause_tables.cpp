// Delays as tables.
#include <algorithm>

#include "features/common/causes.hpp"
#include "features/common/describe.hpp"
#include "features/common/items.hpp"

namespace rankscope {
namespace {

/// Text shows `code`, which says all that these do.
constexpr int only_in_data = Field::never_in_text;

std::vector<Item> delays_of_selected_ranks(const Run& run) {
  Selection everyone = run.selection;
  everyone.keep_ranks(Selection(run.trace).ranks());
  std::vector<Item> items = all_items(run.engine.get<Timelines>(), run.engine.get<Delays>(everyone)->charges);
  std::erase_if(items, [&](const Item& item) { return !run.selection.has_rank(item.rank); });
  return items;
}

}  // namespace

std::vector<Item> delay_items(const Run& run) {
  return all_items(run.engine.get<Timelines>(), run.engine.get<Delays>(run.selection)->charges);
}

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

}  // namespace rankscope
