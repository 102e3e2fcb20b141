// The options of `model`, and --save, which writes the model or what it generates.
#include "base/error.hpp"
#include "base/text.hpp"
#include "features/common/sequence_options.hpp"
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

Command model_command() {
  std::vector<Option> options = sequence_options();
  options.insert(options.end(), {{.name = "load",
                                  .value_name = "FILE",
                                  .help = "Read a saved model, in place of a trace",
                                  .reads_file = true},
                                 {"generate", "N", "Draw a synthetic sequence of N rows from the model"},
                                 {"seed", "N", "The seed for --generate; 1 by default"}});
  add_save_options(options, "Write the model (.json), its graph (.dot, .gv) or what --generate draws (.csv)");
  return {.name = "model",
          .help = "Fit a semi-Markov chain to the states of one or more runs, and check it",
          .analyse = model_and_save,
          .options = options,
          .fewest_traces = 0,
          .most_traces = SIZE_MAX};
}

}  // namespace rankscope
