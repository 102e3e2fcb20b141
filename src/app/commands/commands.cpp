#include "app/commands/commands.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/loops/phases.hpp"
#include "features/causes/feature.hpp"
#include "features/counters/feature.hpp"
#include "features/diff/feature.hpp"
#include "features/efficiency/feature.hpp"
#include "features/events/feature.hpp"
#include "features/export/feature.hpp"
#include "features/hang/feature.hpp"
#include "features/info/feature.hpp"
#include "features/io/feature.hpp"
#include "features/mesh/balance/balance.hpp"
#include "features/mesh/balance/setups.hpp"
#include "features/mesh/feature.hpp"
#include "features/messages/feature.hpp"
#include "features/paging/feature.hpp"
#include "features/patterns/feature.hpp"
#include "features/probes/list_probes.hpp"
#include "features/profile/feature.hpp"
#include "features/replay/save_replay.hpp"
#include "features/report/html_report.hpp"
#include "features/scaling/measurements/series.hpp"
#include "features/scaling/feature.hpp"
#include "features/states/model/save_model.hpp"
#include "features/states/save_recipe.hpp"
#include "features/waits/feature.hpp"

namespace rankscope {

namespace {

/// A next step looks at the same part of the trace, unless it chooses its own.
void keep_filters(std::string& next, const Arguments& arguments) {
  if (next.empty()) return;
  const bool has_own_time = next.starts_with("rankscope hang") ||
                            next.find(" --from ") != std::string::npos ||
                            next.find(" --phase ") != std::string::npos;
  for (const std::string name : {"job", "phase", "from", "to"})
    if (const auto value = arguments.text(name); value && (name == "job" || !has_own_time))
      next += fmt::format(" --{} {}", name, shell_word(*value));
}

Command shared(Command command) {
  command.is_shared = true;
  return command;
}

}  // namespace

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = {
      report_with_html_command(),          //
      info_command(),                      //
      events_command(),                    //
      shared(profile_command()),           //
      shared(messages_command()),          //
      patterns_command(),                  //
      shared(waits_command()),             //
      causes_command(),                    //
      shared(efficiency_command()),        //
      diff_command(),                      //
      shared(replay_with_save_command()),  //
      hang_command(),                      //
      io_command(),                        //
      paging_command(),                    //
      counters_command(),                  //
      probes_with_list_command(),          //
      mesh_command(),                      //
      shared(balance_command()),           //
      states_with_save_command(),          //
      model_with_save_command(),           //
      scaling_command(),                   //
      export_command(),                    //
  };
  return commands;
}

const std::vector<Option>& selection_options() {
  static const std::vector<Option> options = {
      {"ranks", "LIST", "Only these ranks, such as 0-3,7"},
      {"from", "TIME", "Only from this time after the first event, such as 1.5s"},
      {"to", "TIME", "Only up to this time"},
      {"phase", "NAME", "Only this phase or region, or some of its visits: solve/halo, iteration:10-20"},
      {"job", "N", "Which MPI job to read, if the trace holds several"},
  };
  return options;
}

Selection select(const Trace& trace, const Arguments& arguments) {
  Selection selection(trace);
  if (const auto ranks = arguments.text("ranks"))
    selection.keep_ranks(parse_ranks(*ranks, "--ranks", trace.ranks.size()));
  const Interval window{arguments.time("from").value_or(0),
                        arguments.time("to").value_or(selection.window().end)};
  if (window.begin >= window.end)
    throw Error("--from ({}) must come before --to ({})", show_seconds(seconds(window.begin)),
                show_seconds(seconds(window.end)));
  selection.keep_window(window);
  if (const auto phase = arguments.text("phase")) selection.keep_intervals(phase_intervals(trace, *phase));
  return selection;
}

bool writes_files(const Command& command, const Arguments& arguments) {
  return arguments.has("html") || arguments.has("save") ||
         (command.name == "probes" && arguments.has("list")) ||
         std::ranges::any_of(arguments.all("method"), balance::is_plugin) ||
         std::ranges::find(command.options, "output", &Option::name) != command.options.end();
}

Report run_command(const Command& command, const Request& request) {
  if (command.name != "scaling")
    for (const Run& run : request.runs) scaling::expect_run(run.name, run.trace);
  Report report = command.analyse(request);
  report.command = command.name;
  for (Finding& finding : report.findings) keep_filters(finding.next, request.arguments);
  std::vector<std::string> warnings;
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
