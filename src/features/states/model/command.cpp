#include "features/states/model/save_model.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/common/target.hpp"
#include "features/states/model/model.hpp"
#include "features/states/model/model_file.hpp"
#include "report/render.hpp"

namespace rankscope {
namespace {

void write_modelled(const Modelled& made, const std::string& ending, const Path& path) {
  NewFile file(path);
  if (ending == ".csv")
    render_csv(made.report, {.table = "generated"}, [&](std::string_view text) { file.append(text); });
  else
    file.append(ending == ".json" ? model_json(*made.model) : model_graphviz(*made.model));
  file.commit();
}

Report model_and_save(const Request& request) {
  if (!request.arguments.has("save")) return make_model(request).report;
  const Target target{.option = "--save", .path = request.arguments.text("save").value_or("")};
  const std::string ending = lower_case(target.path.extension().string());
  if (ending != ".json" && ending != ".dot" && ending != ".gv" && ending != ".csv")
    throw Error(
        "--save: '{}' must end in .json (the model), .dot or .gv (Graphviz), or .csv (with --generate)",
        target.path.string());
  if (ending == ".csv" && !request.arguments.has("generate"))
    throw Error("--save: a .csv file holds a synthetic sequence; add --generate N");
  check_target(target, request);
  Modelled made = make_model(request);
  write_target(target, request, [&](const Path& path) { write_modelled(made, ending, path); });
  if (ending == ".csv") made.report.tables.erase(made.report.tables.begin());
  made.report.summary.push_back(fmt::format("Saved {}.", target.path.string()));
  return std::move(made.report);
}

}  // namespace

Command model_with_save_command() {
  Command command = model_command();
  command.analyse = model_and_save;
  command.options.push_back(
      {"save", "FILE", "Write the model (.json), its graph (.dot, .gv) or what --generate draws (.csv)"});
  command.options.push_back({"force", "", "Let --save replace a file"});
  return command;
}

}  // namespace rankscope
