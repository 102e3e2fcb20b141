#include "features/states/save_recipe.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/common/sequence_options.hpp"
#include "features/common/target.hpp"
#include "features/states/feature.hpp"

namespace rankscope {
namespace {

Report states_and_save(const Request& request) {
  if (!request.arguments.has("save")) return states_command().analyse(request);
  const Target target{.option = "--save", .path = request.arguments.text("save").value_or("")};
  if (target.path.empty() || target.path == "-") throw Error("--save needs the name of a file");
  const sequences::Recipe recipe = recipe_asked(request);
  if (recipe.empty())
    throw Error("--save: there is no recipe to save; give --transform, --recipe or --vector");
  check_target(target, request);
  Report report = states_command().analyse(request);
  write_target(target, request, [&](const Path& path) { write_file(path, sequences::recipe_text(recipe)); });
  report.summary.push_back(fmt::format("Saved the recipe; --recipe {} applies it to another run.",
                                       shell_word(target.path.string())));
  return report;
}

}  // namespace

Command states_with_save_command() {
  Command command = states_command();
  command.analyse = states_and_save;
  command.options.push_back({"save", "FILE", "Also write the transforms as a recipe"});
  command.options.push_back({"force", "", "Let --save replace a file"});
  return command;
}

}  // namespace rankscope
