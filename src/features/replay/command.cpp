#include "features/replay/save_replay.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/replay/retime.hpp"
#include "features/common/target.hpp"
#include "features/replay/cases.hpp"
#include "features/replay/feature.hpp"
#include "interchange/saved/saved.hpp"

namespace rankscope {
namespace {

void mark_as_simulated(Trace& trace, const Run& run, const ReplayCase& asked) {
  trace.format = "simulated";
  // The recorder's cost has been taken off, and must not be again.
  std::erase_if(trace.properties, [](const auto& property) {
    return property.first == "recorder_cost_ns" || property.first.starts_with("simulated_");
  });
  trace.properties.insert(trace.properties.begin(), {{"simulated_from", run.name},
                                                     {"simulated_on", asked.machine.name},
                                                     {"simulated_with", show_list(asked.what_ifs)}});
}

Trace simulated_trace(const Request& request) {
  const Run& run = request.run();
  ReplayCase asked = std::move(replay_cases(request).back());
  asked.changes.keeps_times = true;
  const simulation::Outcome outcome = simulation::Replayer(run.trace).run(asked.machine, asked.changes);
  Trace trace = saved_copy(run.trace);
  simulation::retime(trace, asked.machine, asked.changes, outcome);
  mark_as_simulated(trace, run, asked);
  return trace;
}

Report replay_and_save(const Request& request) {
  if (!request.arguments.has("save")) return replay_command().analyse(request);
  const Target target{.option = "--save", .path = request.arguments.text("save").value_or("")};
  if (target.path.empty() || target.path == "-") throw Error("--save needs the name of a file");
  check_target(target, request);
  Report report = replay_command().analyse(request);
  write_target(target, request, [&](const Path& path) { write_saved(simulated_trace(request), path); });
  const std::string name = target.path.string();
  report.summary.push_back(
      fmt::format("Saved the simulated run. Next: {}", request.run().command_line("diff", shell_word(name))));
  return report;
}

}  // namespace

Command replay_with_save_command() {
  Command command = replay_command();
  command.analyse = replay_and_save;
  command.options.push_back({"save", "FILE", "Also write the simulated run as a trace"});
  command.options.push_back({"force", "", "Let --save replace a file"});
  return command;
}

}  // namespace rankscope
