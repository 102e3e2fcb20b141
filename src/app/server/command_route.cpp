#include "app/server/command_route.hpp"

#include "app/commands/commands.hpp"
#include "app/commands/option_files.hpp"
#include "app/server/table_page.hpp"
#include "base/error.hpp"
#include "engine/replay/machine_file.hpp"
#include "report/render.hpp"

namespace rankscope::server {
namespace {

/// Those that `trace` names, or else all if the command takes several. A saved result takes their place.
std::vector<const OpenTrace*> traces_for(const Query& query, const Command& command) {
  std::vector<const OpenTrace*> chosen;
  const std::vector<std::string> named = query.arguments.all("trace");
  if (command.most_traces == 1) return {&query.open()};
  if (command.fewest_traces == 0 && query.arguments.has("load")) return {};
  if (named.empty() || named.size() < command.fewest_traces)
    for (const OpenTrace& open : query.traces) chosen.push_back(&open);
  else
    for (const std::string& number : named)
      chosen.push_back(&query.traces[parse_integer(number, "trace", 0, std::ssize(query.traces) - 1)]);
  if (chosen.size() < command.fewest_traces)
    throw Error("{} needs {} traces; give them all to 'rankscope view'", command.name, command.fewest_traces);
  return chosen;
}

bool is_left_out(const Query& query, const Table& table) {
  return std::ranges::count(query.arguments.all("without"), table.name) > 0;
}

std::string json_of(const Report& report, const RenderOptions& options) {
  std::string body;
  render_json(report, options, [&](std::string_view part) {
    constexpr size_t largest = size_t{128} << 20;
    if (body.size() > largest)
      throw Error("the answer would pass 128 MiB; narrow the selection, or set a limit");
    body += part;
  });
  return body;
}

Report without_tables(const Report& report) {
  return {.command = report.command,
          .summary = report.summary,
          .findings = report.findings,
          .warnings = report.warnings};
}

/// It reads `table`, which must outlive it.
Table same_table(const Table& table) {
  return {.name = table.name,
          .fields = table.fields,
          .stream = [&table](const RowVisitor& visit) { table.for_each_row(visit); },
          .streamed_rows = table.size()};
}

}  // namespace

std::shared_ptr<const Analysis> run_analysis(const Query& query, const std::string& name) {
  const Command* command = find_command(name);
  if (command == nullptr || writes_file(*command, query.arguments) ||
      (command->is_local != nullptr && command->is_local(query.arguments)))
    throw Error("the viewer offers no command '{}' with these options", name);
  const auto analysis = std::make_shared<Analysis>();
  Request& request = analysis->request;
  request = {.arguments = query.arguments, .files = inline_option_files(*command, query.arguments)};
  const auto loop = query.arguments.text("iteration");
  for (const OpenTrace* open : traces_for(query, *command)) {
    const Engine& engine = loop ? analysis->engines.emplace_back(open->trace, *loop) : open->engine;
    Selection selection = select(engine, *command, query.arguments);
    if (command->filters_calls) selection = query.filtered(std::move(selection), "filter.");
    request.runs.push_back({open->name, engine, std::move(selection)});
  }
  analysis->report = run_command(*command, request);
  return analysis;
}

std::string answer_command(const Query& query, const std::string& name) {
  const auto analysis = run_analysis(query, name);
  Report shown = without_tables(analysis->report);
  for (const Table& table : analysis->report.tables)
    if (!is_left_out(query, table)) shown.tables.push_back(same_table(table));
  return json_of(shown, {query.arguments.text("table"), query.arguments.integer("limit", 0, INT64_MAX)});
}

std::string answer_result(const Query& query, const Report& report) {
  const Arguments& arguments = query.arguments;
  std::vector<std::string> wanted = arguments.all("page.table");
  if (const auto table = arguments.text("table")) wanted = {report.table(*table).name};
  const TablePage page{
      .sort = arguments.text("page.sort"),
      .is_descending = arguments.text("page.descending") == "1",
      .offset = static_cast<size_t>(arguments.integer("page.offset", 0, INT32_MAX).value_or(0)),
      .rows = static_cast<size_t>(arguments.integer("page.rows", 0, INT32_MAX).value_or(0))};
  Report shown = without_tables(report);
  Object layouts;
  for (const Table& table : report.tables) {
    if (is_left_out(query, table) || (!wanted.empty() && std::ranges::count(wanted, table.name) == 0))
      continue;
    shown.tables.push_back(page.rows == 0 ? same_table(table) : page_of(table, page));
    layouts.add_object(table.name, layout_of(table));
  }
  std::vector<Object> short_names;
  for (const auto& [name, short_name] : short_names_in(shown.tables))
    short_names.emplace_back().add("name", name).add("short", short_name);
  std::vector<Object> listings;
  for (const Listing& listing : report.listings)
    listings.emplace_back().add("title", listing.title).add("text", listing.text);
  return Object()
      .add_raw("report", json_of(shown, {}))
      .add_object("layouts", layouts)
      .add_objects("short_names", short_names)
      .add_objects("listings", listings)
      .text();
}

std::string answer_commands() {
  std::vector<Object> commands;
  for (const Command& command : all_commands()) {
    std::vector<Object> options;
    for (const Option& option : command.options)
      if (!option.writes_file)
        options.emplace_back()
            .add("name", option.name)
            .add("value", option.value_name)
            .add("help", option.help);
    commands.emplace_back()
        .add("name", command.name)
        .add("help", command.help)
        .add("filters_calls", command.filters_calls)
        .add_objects("options", options);
  }
  return Object()
      .add_objects("commands", commands)
      .add_list("machines", cells_of(simulation::preset_names()))
      .text();
}

}  // namespace rankscope::server
