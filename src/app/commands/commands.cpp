#include "app/commands/commands.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "features/common/feature.hpp"
#include "features/common/table_options.hpp"
#include "interchange/table/reader.hpp"

namespace rankscope {

namespace {

/// A next step looks at the same part of the trace, unless it chooses its own.
void keep_filters(std::string& next, const Arguments& arguments) {
  if (next.empty()) return;
  const auto words = split(next, ' ');
  const Command* command = words.size() > 1 ? find_command(words[1]) : nullptr;
  const bool has_own_time = (command != nullptr && command->sees_whole_run) ||
                            next.find(" --from ") != std::string::npos ||
                            next.find(" --phase ") != std::string::npos;
  for (const std::string name : {"job", "iteration", "phase", "from", "to"})
    if (const auto value = arguments.text(name); value && (name == "job" || !has_own_time))
      next += fmt::format(" --{} {}", name, shell_word(*value));
  next += table_words(arguments);
}

void say_which_columns(Report& report, const Request& request) {
  std::vector<std::pair<std::string, std::string>> tables;
  for (const Run& run : request.runs)
    for (const auto& [name, value] : run.trace.properties)
      if (name == table::columns_property) tables.emplace_back(run.name, value);
  std::ranges::move(column_sentences(tables), std::back_inserter(report.summary));
  if (const std::string words = table_words(request.arguments);
      tables.empty() && request.other_files.empty() && !words.empty())
    report.warnings.push_back(fmt::format("no table was read, so this is ignored:{}", words));
}

}  // namespace

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> made;
    for (const auto make : of_all_features(&Feature::commands)) made.push_back(make());
    return made;
  }();
  return commands;
}

const Command* find_command(std::string_view name) {
  const auto found = std::ranges::find(all_commands(), name, &Command::name);
  return found != all_commands().end() ? &*found : nullptr;
}

bool writes_file(const Command& command, const Arguments& arguments) {
  return std::ranges::any_of(command.options, [&](const Option& option) {
    return option.writes_file && arguments.has(option.name);
  });
}

Report run_command(const Command& command, const Request& request) {
  Report report = command.analyse(request);
  report.command = command.name;
  for (Finding& finding : report.findings) keep_filters(finding.next, request.arguments);
  say_which_columns(report, request);
  std::vector<std::string> warnings;
  for (const char* name : call_filter_names)
    if (!command.filters_calls && request.arguments.has(name))
      warnings.push_back(fmt::format("--{} is ignored, since {} needs all calls", name, command.name));
  for (const Run& run : request.runs) {
    const std::string lead = request.runs.size() > 1 ? run.name + ": " : "";
    for (const std::string& warning : run.trace.warnings) warnings.push_back(lead + warning);
    if (run.selection.window().begin > run.trace.duration)
      warnings.push_back(fmt::format("{}--from lies past the end of the trace, which lasts {}", lead,
                                     show_seconds(seconds(run.trace.duration))));
  }
  report.warnings.insert(report.warnings.begin(), warnings.begin(), warnings.end());
  return report;
}

}  // namespace rankscope
