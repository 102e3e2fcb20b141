#include "app/server/command_route.hpp"

#include "app/commands/commands.hpp"
#include "app/commands/option_files.hpp"
#include "base/error.hpp"
#include "report/render.hpp"

namespace rankscope::server {

std::string answer_command(const Query& query, const std::string& name) {
  const Command* command = find_command(name);
  if (command == nullptr || writes_file(*command, query.arguments) ||
      (command->is_local != nullptr && command->is_local(query.arguments)))
    throw Error("the viewer offers no command '{}' with these options", name);
  Request request{.arguments = query.arguments, .files = inline_option_files(*command, query.arguments)};
  const auto loop = query.arguments.text("iteration");
  std::deque<Engine> engines;  // the shared ones have their own iterations
  for (const OpenTrace& open : query.traces) {
    const bool takes_all =
        command->fewest_traces > 1 || (command->most_traces > 1 && !query.arguments.has("trace"));
    if (!takes_all && &open != &query.open()) continue;
    const Engine& engine = loop ? engines.emplace_back(open.trace, *loop) : open.engine;
    request.runs.push_back({open.name, engine, select(engine, *command, query.arguments)});
  }
  if (request.runs.size() < command->fewest_traces)
    throw Error("{} needs {} traces; give them all to 'rankscope view'", name, command->fewest_traces);
  Report report = run_command(*command, request);
  for (const std::string& unwanted : query.arguments.all("without"))
    std::erase_if(report.tables, [&](const Table& table) { return table.name == unwanted; });
  std::string body;
  render_json(report, {query.arguments.text("table"), query.arguments.integer("limit", 0, INT64_MAX)},
              [&](std::string_view part) {
                constexpr size_t largest = size_t{128} << 20;
                if (body.size() > largest)
                  throw Error("the answer would pass 128 MiB; narrow the selection, or set a limit");
                body += part;
              });
  return body;
}

}  // namespace rankscope::server
