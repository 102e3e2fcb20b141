// The options of `replay`, and --save, which writes the simulated run as a trace.
#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/replay/retime.hpp"
#include "features/common/target.hpp"
#include "features/replay/cases.hpp"
#include "features/replay/feature.hpp"
#include "features/replay/trust.hpp"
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
  const simulation::Outcome outcome =
      run.engine.get<simulation::Replayer>().run(asked.machine, asked.changes);
  Trace trace = saved_copy(run.trace);
  simulation::retime(trace, asked.machine, asked.changes, outcome);
  mark_as_simulated(trace, run, asked);
  return trace;
}

Report replay_and_save(const Request& request) {
  if (!request.arguments.has("save")) return analyse_replay(request);
  const Target target = save_target(request);
  check_target(target, request);
  Report report = analyse_replay(request);
  write_target(target, request, [&](const Path& path) { write_saved(simulated_trace(request), path); });
  const std::string name = target.path.string();
  report.summary.push_back(
      fmt::format("Saved the simulated run. Next: {}", request.run().command_line("diff", shell_word(name))));
  return report;
}

}  // namespace

Command replay_command() {
  std::vector<Option> options = replay_case_options();
  options.push_back(
      {.name = "sweep",
       .value_name = "KEY=VALUES",
       .help = "Predict for many values: latency=1us..100us, with :N for N points, or cpu_speed=1,2,4",
       .repeats = true});
  options.push_back({"tolerance", "", "Find the added latency that slows the run by 5%"});
  options.push_back(max_error_option());
  add_save_options(options, "Also write the simulated run as a trace");
  return {.name = "replay",
          .help = "Predict the run's time on another machine, or after a fix",
          .analyse = replay_and_save,
          .options = std::move(options),
          .is_shared = true};
}

}  // namespace rankscope
