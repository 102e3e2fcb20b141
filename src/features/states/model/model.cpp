#include "features/states/model/model.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/sequences/variables.hpp"
#include "features/common/sequence_options.hpp"
#include "features/states/model/absorption.hpp"
#include "features/states/model/findings.hpp"
#include "features/states/model/fixed_runs.hpp"
#include "features/states/model/generate.hpp"
#include "features/states/model/model_file.hpp"
#include "features/states/model/tables.hpp"

namespace rankscope {
namespace {

/// The ranks' activities and functions hide the program's order, since all its work is one state. Its sites
/// show it.
sequences::Chain chain_by_site(const Request& request) {
  Request by_site{.runs = request.runs};
  by_site.arguments.add("by", "site");
  for (const std::string& entity : request.arguments.all("entity")) by_site.arguments.add("entity", entity);
  std::vector<sequences::Sequences> all(request.runs.size());
  std::vector<const sequences::Sequences*> runs(all.size());
  for (size_t run = 0; run < all.size(); ++run) {
    all[run] = extract_sequences(request.runs[run], by_site).sequences;
    runs[run] = &all[run];
  }
  return sequences::fit_chain(runs);
}

bool hides_order(const Request& request) {
  const auto by = request.arguments.text("by");
  const auto has_no_variables = [](const Run& run) { return sequences::state_variables(run.trace).empty(); };
  return !request.runs.empty() && recipe_asked(request).empty() &&
         (by ? by == "activity" || by == "function" : std::ranges::all_of(request.runs, has_no_variables));
}

model::Model fit_to_runs(const Request& request, Report& report) {
  if (request.runs.empty()) throw Error("model needs a trace to fit, or a saved model with --load FILE");
  std::vector<sequences::Sequences> all(request.runs.size());
  std::vector<const sequences::Sequences*> runs(all.size());
  for (size_t run = 0; run < all.size(); ++run) {
    Extracted extracted = extract_sequences(request.runs[run], request);
    const std::string prefix = all.size() > 1 ? request.runs[run].name + ": " : "";
    for (const std::string& note : extracted.notes) report.summary.push_back(prefix + note);
    for (const std::string& warning : extracted.warnings) report.warnings.push_back(prefix + warning);
    all[run] = std::move(extracted.sequences);
    runs[run] = &all[run];
  }
  return model::fit_model(runs);
}

model::Model load_model(const Request& request, const TextFile& file) {
  if (!request.runs.empty()) throw Error("--load takes the place of a trace; give only one of them");
  std::vector<Option> needing_trace = sequence_options();
  needing_trace.insert(needing_trace.end(), {{"ranks"}, {"from"}, {"to"}, {"phase"}});
  for (const Option& option : needing_trace)
    if (request.arguments.has(option.name))
      throw Error("--{} applies to a trace, not to a saved model", option.name);
  return model::parse_model(file.name, file.text);
}

std::string model_headline(const model::Model& model) {
  int64_t transitions = 0;
  for (const auto& node : model.chain.nodes)
    for (const auto& edge : node.edges) transitions += std::min(edge.count, INT64_MAX - transitions);
  const auto checks_that = [&](std::optional<bool> passed) {
    return std::ranges::count(model.checks, passed, &model::Check::passed);
  };
  return fmt::format("A semi-Markov chain of {}, fitted to {}. {}",
                     show_count(std::ssize(model.states), "state"), show_count(transitions, "transition"),
                     checks_that(false) > 0
                         ? fmt::format("It fails {} of {} checks.", checks_that(false), model.checks.size())
                     : checks_that(std::nullopt) > 0
                         ? fmt::format("{} of {} checks cannot tell whether it holds.",
                                       checks_that(std::nullopt), model.checks.size())
                     : model.checks.empty() ? "It is not checked."
                                            : "It passes every check.");
}

}  // namespace

Modelled make_model(const Request& request) {
  const auto rows = request.arguments.integer("generate", 1, 1'000'000'000'000);
  const auto seed = request.arguments.integer("seed", 0, INT64_MAX);
  if (seed && !rows) throw Error("--seed applies only to --generate N");
  Report report;
  const auto saved = std::ranges::find(request.files, "load", &TextFile::option);
  const auto fitted = std::make_shared<const model::Model>(
      saved != request.files.end() ? load_model(request, *saved) : fit_to_runs(request, report));
  const sequences::Classes classes = find_classes(fitted->chain);
  if (!fitted->has_intervals)
    report.warnings.push_back(saved->name +
                              ": its shares do not follow from its chain, as after an edit; they are worked "
                              "out again, and the intervals and checks are dropped");
  report.tables = model::model_tables(*fitted, classes);
  model::describe_absorption(*fitted, classes, report);
  report.summary.push_back(model_headline(*fitted));
  if (hides_order(request))
    model::describe_fixed_runs(chain_by_site(request), "With a state for each line (--by site)", report);
  else
    model::describe_fixed_runs(fitted->chain, "In it", report);
  report.findings = model::model_findings(*fitted, classes, request);
  if (rows)
    report.tables.insert(report.tables.begin(), model::generated_table(fitted, *rows, seed.value_or(1)));
  return {fitted, std::move(report)};
}

}  // namespace rankscope
