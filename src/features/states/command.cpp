// The options of `states`, and --save, which writes its recipe.
#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/sequences/variables.hpp"
#include "features/common/sequence_options.hpp"
#include "features/common/target.hpp"
#include "features/states/feature.hpp"

namespace rankscope {
namespace {

Report states_and_save(const Request& request) {
  if (!request.arguments.has("save")) return states::analyse_states(request);
  const Target target = save_target(request);
  const sequences::Recipe recipe = recipe_asked(request);
  if (recipe.empty())
    throw Error("--save: there is no recipe to save; give --transform, --recipe or --vector");
  check_target(target, request);
  Report report = states::analyse_states(request);
  write_target(target, request, [&](const Path& path) { write_file(path, sequences::recipe_text(recipe)); });
  report.summary.push_back(fmt::format("Saved the recipe; --recipe {} applies it to another run.",
                                       shell_word(target.path.string())));
  return report;
}

}  // namespace

Command states_command() {
  Command command{"states", "The run as sequences of states: shares, transitions, periods", states_and_save,
                  sequence_options()};
  command.options.push_back(
      {"show", "LIST",
       "Pictures in text: time (the default), events, spectrum, holding, matrix, occupancy, all or none"});
  command.options.push_back(
      {"points", "N", "Rows for each entity in the tables timeline and order; 500 by default"});
  add_save_options(command.options, "Also write the transforms as a recipe");
  return command;
}

void mention_states(const Run& run, Summary summary, std::vector<std::string>& sentences) {
  if (sequences::state_variables(run.trace).empty()) return;
  const std::string next = run.command_line("states");
  if (summary == Summary::info)
    sentences.push_back("It holds state variables. See: " + next);
  else if (summary == Summary::report)
    sentences.push_back("The program set state variables. See: " + next);
  else
    sentences.push_back(fmt::format("It holds state variables and no calls. Next: {}, or {}", next,
                                    run.command_line("model")));
}

}  // namespace rankscope
