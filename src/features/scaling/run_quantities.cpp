// The quantities of recorded runs.
#include <map>

#include "engine/replay/ideal.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/site_times.hpp"
#include "engine/time/time_use.hpp"
#include "features/common/breakdown.hpp"
#include "features/common/describe.hpp"
#include "features/scaling/parameters.hpp"
#include "features/scaling/quantities.hpp"

namespace rankscope::scaling {
namespace {

class RunQuantities {
 public:
  explicit RunQuantities(const Request& request) : runs_(request.runs.size()) {
    for (const Run& run : request.runs) {
      add_totals(run);
      add_phases(run);
      add_sites(run);
      ++run_;
    }
  }

  /// A run that never entered a phase or a site spent no time there.
  std::vector<Quantity> at(std::span<const Setting> settings) {
    for (size_t index = 0; index < quantities_.size(); ++index)
      for (size_t run = 0; run < runs_; ++run)
        if (const auto value = values_[index][run]; value || quantities_[index].unit == Unit::seconds)
          add_measurement(quantities_[index].points, settings[run], value.value_or(0));
    // The run time comes first, and the other quantities of its kind add up to it.
    const auto is_part = [](const Quantity& quantity) { return quantity.kind == "run"; };
    if (has_all_parts_)
      std::copy_if(quantities_.begin() + 1, quantities_.end(), std::back_inserter(quantities_[0].parts),
                   is_part);
    return std::move(quantities_);
  }

 private:
  void add(Quantity quantity, std::optional<double> value) {
    if (!value) return;
    const auto [entry, is_new] = indexes_.try_emplace({quantity.kind, quantity.name}, quantities_.size());
    if (is_new) {
      quantities_.push_back(std::move(quantity));
      values_.emplace_back(runs_);
    }
    std::optional<double>& sum = values_[entry->second][run_];
    sum = sum.value_or(0) + *value;
  }

  void add_totals(const Run& run) {
    const Efficiency measured = measure_efficiency(run.trace, run.selection);
    add({"run_time", "run", Unit::seconds}, seconds(measured.span));
    // Without MPI, all of a run would count as computation.
    const auto& functions = run.trace.functions;
    if (std::ranges::none_of(functions, is_mpi, &Function::kind) && !run.trace.has_states) {
      has_all_parts_ = false;
      return;
    }
    add({"parallel", "efficiency", Unit::share}, measured.parallel);
    add({"load_balance", "efficiency", Unit::share}, measured.load_balance);
    add({"communication", "efficiency", Unit::share}, measured.communication);
    add({.name = "computation", .kind = "run", .unit = Unit::seconds, .part_of = "a rank's time"},
        measured.mean_useful);
    const double rest = std::max(seconds(measured.span) - measured.mean_useful, 0.0);
    if (!has_all_dependencies(run.trace)) return add({"outside_computation", "run", Unit::seconds}, rest);
    const Time waited = TimeUse(run.engine, run.selection).total[Spent::waiting];
    const double waiting =
        std::min(rest, seconds(waited) / static_cast<double>(std::max<size_t>(measured.seats, 1)));
    add({"waiting", "run", Unit::seconds}, waiting);
    add({"transfer", "run", Unit::seconds}, rest - waiting);
  }

  void add_phases(const Run& run) {
    const std::vector<NamedVisits> phases = all_phases(run.engine);
    for (const NamedVisits& phase : phases) {
      // The iterations of the main loop hold whatever phases the program marked.
      const bool is_marked = static_cast<size_t>(&phase - phases.data()) < run.trace.phases.size();
      const bool competes = is_marked && std::ranges::none_of(phases, [&](const NamedVisits& other) {
                              return other.name.starts_with(phase.name + "/");
                            });
      for (const Part& part :
           measure_visits(run, phase.visits, std::max<size_t>(1, count_visits(phase.visits))))
        add({.name = phase.name,
             .kind = "phase",
             .unit = Unit::seconds,
             .part_of = competes ? "the phases" : ""},
            seconds(part.longest));
    }
  }

  void add_sites(const Run& run) {
    const auto ranks = static_cast<double>(run.selection.ranks().size());
    for (const SiteTime& time : time_by_site(run.trace, run.selection)) {
      const Function& function = run.trace.function_of(time.site);
      if (function.kind == FunctionClass::init || function.kind == FunctionClass::finalize) continue;
      const Location& place = run.trace.location_of(time.site);
      const std::string whole = is_mpi(function.kind) ? "a rank's time" : "the functions";
      const bool has_site = place.site().has_value();
      add({.name = function.name,
           .kind = "function",
           .unit = Unit::seconds,
           .part_of = has_site ? "" : whole},
          seconds(time.self) / ranks);
      if (has_site)
        add({describe_site(run.trace, time.site), "site", Unit::seconds, {}, place, whole},
            seconds(time.self) / ranks);
    }
  }

  size_t runs_, run_ = 0;
  bool has_all_parts_ = true;
  std::map<std::pair<std::string, std::string>, size_t> indexes_;
  std::vector<Quantity> quantities_;
  std::vector<std::vector<std::optional<double>>> values_;  ///< by quantity and run
};

}  // namespace

Survey survey_runs(const Request& request, std::vector<std::string>& warnings) {
  Survey survey{plan_study(variables_of_runs(request), request.arguments, warnings)};
  survey.quantities = RunQuantities(request).at(survey.study.settings);
  return survey;
}

}  // namespace rankscope::scaling
