#include "features/mesh/balance/results.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "base/text.hpp"
#include "report/plot.hpp"

namespace rankscope::balance {
namespace {

std::string show_load(double load) {
  return load >= 1e3 && load < 1e18 ? show_count(static_cast<int64_t>(std::llround(load)))
                                    : fmt::format("{:.3g}", load);
}

std::string policy_of(const Setup& setup) {
  return setup.method == "recorded" ? "recorded" : setup.policy.name();
}

struct TrialSummary {
  const TrialResult* trial;
  Known known;
  StepResult sum;  ///< with means for the imbalance, cut and halo bytes
  int64_t balancings = 0;

  const Setup& setup() const { return trial->setup; }
  std::string policy() const { return policy_of(setup()); }
  /// Null unless that much is known.
  Cell time(Known needed, double value) const { return known >= needed ? Cell(value) : Cell(); }
  /// For the total or the lower bound.
  std::string (*show() const)(double) { return known == Known::loads ? show_load : show_seconds; }
  bool is_baseline() const { return setup().method == "recorded" || setup().method == "static"; }
  std::string name() const { return is_baseline() ? setup().method : setup().method + ", " + policy(); }
};

TrialSummary summary_of(const TrialResult& trial, Known known) {
  TrialSummary summary{&trial, known};
  StepResult& sum = summary.sum;
  for (const StepResult& row : trial.rows) {
    for (const auto field :
         {&StepResult::imbalance, &StepResult::halo_bytes, &StepResult::migrated_bytes,
          &StepResult::computation, &StepResult::halo, &StepResult::partitioning, &StepResult::migration,
          &StepResult::other, &StepResult::lower_bound, &StepResult::load})
      sum.*field += row.*field;
    sum.cut += row.cut;
    sum.migrated += row.migrated;
    summary.balancings += row.was_balanced ? 1 : 0;
  }
  const int64_t steps = std::ssize(trial.rows);
  sum.imbalance /= static_cast<double>(steps);
  sum.halo_bytes /= static_cast<double>(steps);
  sum.cut = (sum.cut + steps / 2) / steps;
  return summary;
}

Table methods_table(const std::vector<TrialSummary>& summaries) {
  Table table{"methods",
              "Methods, fastest first (imbalance, cut and halo bytes are means over steps)",
              {{"method"},
               {"policy"},
               {"parts", Unit::count},
               {"predicted_s", Unit::seconds},
               {"computation_s", Unit::seconds, 4},
               {"halo_s", Unit::seconds, 1},
               {"partitioning_s", Unit::seconds, 2},
               {"migration_s", Unit::seconds, 1},
               {"imbalance", Unit::share},
               {"cut", Unit::count, 3},
               {"balancings", Unit::count, 5},
               {"halo_bytes", Unit::bytes, 6},
               {"migrated", Unit::count, 6},
               {"lower_bound_s", Unit::seconds, Field::never_in_text},
               {"partitioner_cpu_s", Unit::seconds, Field::never_in_text},
               {"foresight", Unit::plain, Field::never_in_text},
               {"other_s", Unit::seconds, 2},
               {"load", Unit::plain, summaries.front().known == Known::loads ? 0 : Field::never_in_text}}};
  table.rows_in_text = 40;
  for (const TrialSummary& summary : summaries) {
    const StepResult& sum = summary.sum;
    table.rows.push_back(
        {summary.setup().method, summary.policy(), summary.setup().parts,
         summary.time(Known::total, sum.total()), summary.time(Known::computation, sum.computation),
         summary.time(Known::all, sum.halo), summary.time(Known::total, sum.partitioning),
         summary.time(Known::all, sum.migration), sum.imbalance, sum.cut, summary.balancings, sum.halo_bytes,
         sum.migrated, summary.time(Known::computation, sum.lower_bound), summary.trial->partitioner_seconds,
         summary.setup().foresight && !summary.is_baseline(), summary.time(Known::all, sum.other), sum.load});
  }
  return table;
}

Table trial_steps_table(const std::vector<TrialSummary>& summaries) {
  Table table{"steps",
              "Steps",
              {{"method"},
               {"policy"},
               {"parts", Unit::count},
               {"step", Unit::number},
               {"imbalance", Unit::share},
               {"cut", Unit::count},
               {"halo_bytes", Unit::bytes},
               {"migrated", Unit::count},
               {"migrated_bytes", Unit::bytes, 3},
               {"balanced", Unit::plain, 2},
               {"predicted_s", Unit::seconds},
               {"computation_s", Unit::seconds, 4},
               {"lower_bound_s", Unit::seconds, 5},
               {"exchanges", Unit::count, 5},
               {"load", Unit::plain, 5}}};
  table.in_text = false;
  for (const TrialSummary& summary : summaries)
    for (const StepResult& row : summary.trial->rows)
      table.rows.push_back({summary.setup().method, summary.policy(), summary.setup().parts, row.step,
                            row.imbalance, row.cut, static_cast<int64_t>(row.halo_bytes), row.migrated,
                            static_cast<int64_t>(row.migrated_bytes), row.was_balanced,
                            summary.time(Known::total, row.total()),
                            summary.time(Known::computation, row.computation),
                            summary.time(Known::computation, row.lower_bound), row.exchanges, row.load});
  return table;
}

/// Those of one count of parts, fastest first.
using Rivals = std::vector<const TrialSummary*>;

const TrialSummary* baseline_of(const Rivals& rivals) {
  for (const std::string method : {"recorded", "static"})
    for (const TrialSummary* summary : rivals)
      if (summary->setup().method == method) return summary;
  return nullptr;
}

/// A gain below the model's own error is no reason to change a program.
const TrialSummary& recommended(const Rivals& rivals) {
  const TrialSummary* baseline = baseline_of(rivals);
  const bool is_enough = baseline != nullptr && baseline->sum.total() <= 1.02 * rivals.front()->sum.total();
  return is_enough ? *baseline : *rivals.front();
}

std::string advice(const Rivals& rivals) {
  const TrialSummary& best = recommended(rivals);
  const TrialSummary* baseline = baseline_of(rivals);
  const auto show = best.show();
  const char* measure = best.known == Known::loads         ? "by load alone, "
                        : best.known == Known::computation ? "by computation alone, "
                                                           : "";
  std::string text = fmt::format(
      "On {}, {}{}: {}", show_count(best.setup().parts, "part"), measure,
      &best == baseline && rivals.size() > 1 ? "nothing gains 2% on " + best.name() : "take " + best.name(),
      show(best.sum.total()));
  if (baseline != nullptr && baseline != &best)
    text += fmt::format(", {} less than {} ({})", show_share(1 - best.sum.total() / baseline->sum.total()),
                        baseline->name(), show(baseline->sum.total()));
  return text + fmt::format(". No balancer can beat {}.", show(best.sum.lower_bound));
}

const char* measure_of(const TrialSummary& summary) {
  return summary.known == Known::loads         ? "load"
         : summary.known == Known::computation ? "computation"
                                               : "time";
}

Listing plot_of_steps(const Rivals& rivals) {
  const TrialSummary& best = *rivals.front();
  Plot plot{.x = {.label = "step"}, .y = {.label = measure_of(best), .show = best.show()}};
  PlotSeries bound{"lower bound"};
  for (const StepResult& row : best.trial->rows)
    bound.points.push_back({static_cast<double>(row.step), row.lower_bound});
  const TrialSummary* other = baseline_of(rivals) != nullptr ? baseline_of(rivals) : rivals.back();
  for (const TrialSummary* summary : other == &best ? Rivals{&best} : Rivals{&best, other}) {
    PlotSeries& series = plot.series.emplace_back(PlotSeries{summary->name()});
    for (const StepResult& row : summary->trial->rows)
      series.points.push_back({static_cast<double>(row.step), row.total()});
  }
  plot.series.push_back(std::move(bound));
  return {capitalised(measure_of(best)) + " of each step on " + show_count(best.setup().parts, "part"),
          draw_plot(plot)};
}

Listing plot_of_parts(const std::map<int, Rivals>& by_parts) {
  constexpr size_t most_series = 4;
  const TrialSummary& any = *by_parts.begin()->second.front();
  Plot plot{.x = {.label = "parts", .is_log = true},
            .y = {.label = measure_of(any), .is_log = true, .show = any.show()}};
  std::vector<std::string> methods;
  for (const TrialSummary* summary : by_parts.rbegin()->second)
    if (std::ranges::count(methods, summary->setup().method) == 0 &&
        (methods.size() + 1 < most_series || summary->setup().method == "static"))
      methods.push_back(summary->setup().method);
  for (const std::string& method : methods) {
    PlotSeries& series = plot.series.emplace_back(PlotSeries{method});
    for (const auto& [parts, rivals] : by_parts)
      if (const auto best =
              std::ranges::find(rivals, method, [](const TrialSummary* one) { return one->setup().method; });
          best != rivals.end())
        series.points.push_back({static_cast<double>(parts), (*best)->sum.total()});
  }
  PlotSeries& bound = plot.series.emplace_back(PlotSeries{"lower bound"});
  for (const auto& [parts, rivals] : by_parts)
    bound.points.push_back({static_cast<double>(parts), rivals.front()->sum.lower_bound});
  return {"The best methods, each under its best policy", draw_plot(plot)};
}

}  // namespace

void add_results(const std::vector<TrialResult>& trials, Known known, Report& report) {
  std::vector<TrialSummary> summaries;
  summaries.reserve(trials.size());
  for (const TrialResult& trial : trials) summaries.push_back(summary_of(trial, known));
  std::ranges::stable_sort(
      summaries, {}, [](const TrialSummary& one) { return std::pair(one.setup().parts, one.sum.total()); });
  std::map<int, Rivals> by_parts;
  for (const TrialSummary& summary : summaries) by_parts[summary.setup().parts].push_back(&summary);

  Table advised{"recommendations",
                "Recommendations",
                {{"parts", Unit::count},
                 {"method"},
                 {"policy"},
                 {"predicted_s", Unit::seconds},
                 {"lower_bound_s", Unit::seconds}}};
  advised.in_text = false;
  for (const auto& [parts, rivals] : by_parts) {
    const TrialSummary& best = recommended(rivals);
    advised.rows.push_back({parts, best.setup().method, best.policy(),
                            best.time(Known::total, best.sum.total()),
                            best.time(Known::computation, best.sum.lower_bound)});
    report.summary.push_back(advice(rivals));
  }
  report.tables = {methods_table(summaries), trial_steps_table(summaries), std::move(advised)};
  if (by_parts.size() > 1) report.listings.push_back(plot_of_parts(by_parts));
  if (trials.front().rows.size() > 1) report.listings.push_back(plot_of_steps(by_parts.rbegin()->second));
}

Table partition_table(std::vector<TrialResult> trials, StepIds ids) {
  Table table{"partition",
              "The part of each element",
              {{"method"},
               {"policy"},
               {"parts", Unit::count},
               {"step", Unit::number},
               {"id"},
               {"part", Unit::number}}};
  for (const auto& of_step : ids) table.streamed_rows += of_step->size() * trials.size();
  table.stream = [trials = std::move(trials), ids = std::move(ids)](const RowVisitor& visit) {
    for (const TrialResult& trial : trials) {
      Row row{trial.setup.method, policy_of(trial.setup), trial.setup.parts, {}, {}, {}};
      for (size_t step = 0; step < ids.size(); ++step)
        for (size_t element = 0; element < ids[step]->size(); ++element) {
          row[3] = trial.rows[step].step;
          row[4] = std::to_string((*ids[step])[element]);
          row[5] = trial.partitions[step][element];
          if (!visit(row)) return;
        }
    }
  };
  return table;
}

}  // namespace rankscope::balance
