#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "features/scaling/chain_quantities.hpp"
#include "features/scaling/feature.hpp"
#include "features/scaling/outlook.hpp"
#include "features/scaling/quantities.hpp"

namespace rankscope::scaling {
namespace {

/// The run's own quantities come first, then phases, then the largest functions and sites.
void order_quantities(std::vector<Quantity>& quantities) {
  std::ranges::stable_sort(quantities, {}, [](const Quantity& quantity) {
    const bool is_call = quantity.kind == "function" || quantity.kind == "site";
    return is_call ? std::pair(2, -quantity.points.back().mean())
                   : std::pair(quantity.kind == "phase" ? 1 : 0, 0.0);
  });
}

std::vector<Fitted> fit_quantities(const Study& study, std::vector<Quantity> quantities) {
  std::erase_if(quantities, [&](const Quantity& quantity) {
    return !study.wants(quantity.name) || points_to_fit(study, quantity.points).empty();
  });
  order_quantities(quantities);
  return map_in_parallel(quantities.size(), [&](size_t index) {
    return Fitted{quantities[index], fit_quantity(study, quantities[index])};
  });
}

/// One that was measured only once is often a misspelt name or a row of totals.
void warn_of_lone_points(Report& report, std::span<const Fitted> fitted) {
  for (const auto& [quantity, model] : fitted)
    if (quantity.points.size() == 1)
      report.warnings.push_back(
          fmt::format("'{}' was measured at only one setting, so it has no law", quantity.name));
}

[[noreturn]] void refuse_quantities(const Survey& survey) {
  if (survey.study.wanted.empty()) throw Error("nothing is left to fit");
  std::vector<std::string> names;
  std::ranges::transform(survey.quantities, std::back_inserter(names), &Quantity::name);
  throw Error("--quantity: no quantity's name holds '{}'{}", survey.study.wanted[0],
              suggestion(survey.study.wanted[0], names));
}

Report analyse_scaling(const Request& request) {
  Report report = empty_report();
  std::optional<Survey> survey = survey_files(request, report.warnings);
  if (!survey) survey = survey_runs(request, report.warnings);
  const Study& study = survey->study;

  std::vector<Fitted> fitted = fit_quantities(study, survey->quantities);
  const std::vector<Fitted> chain = fit_chain_quantities(request, study, report);
  fitted.insert(has_chosen_states(request) ? fitted.begin() : fitted.end(), chain.begin(), chain.end());
  for (const Fitted& one : fitted) add_quantity(report, study, one);
  if (!fitted.empty()) describe_leader(report, study, fitted[0]);
  std::ranges::copy(survey->sentences, std::back_inserter(report.summary));
  warn_of_lone_points(report, fitted);
  warn_of_withheld(report, study, fitted);
  report.findings = dominance_findings(study, fitted);
  if (report.table("models").rows.empty()) refuse_quantities(*survey);
  return report;
}

}  // namespace
}  // namespace rankscope::scaling

namespace rankscope {

Command scaling_command() {
  const auto repeating = [](const char* name, const char* value_name, const char* help) {
    return Option{.name = name, .value_name = value_name, .help = help, .repeats = true};
  };
  Command command{
      .name = "scaling",
      .help = "Fit laws to runs or measurements at a few sizes, and predict other sizes",
      .analyse = scaling::analyse_scaling,
      .options = {repeating("at", "SETTING", "Predict here, such as N=16, N=12,16 or p=512,n=9000"),
                  repeating("hold-out", "SETTING", "Leave these runs out, and check their prediction"),
                  repeating("parameter", "NAME", "ranks, a tag or a column; by default those that vary"),
                  repeating("values", "KEY=VALUES", "A parameter's value in each run, such as N=2,4,8"),
                  repeating("quantity", "TEXT", "Only quantities whose name holds this text")},
      .most_traces = SIZE_MAX,
      .takes_other_files = true};
  std::ranges::copy(scaling::chain_options(), std::back_inserter(command.options));
  return command;
}

}  // namespace rankscope
