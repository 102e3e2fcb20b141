#include "features/mesh/balance/check.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "engine/replay/fit.hpp"
#include "engine/replay/own_cores.hpp"
#include "engine/replay/recorded_changes.hpp"

namespace rankscope::balance {
namespace {

constexpr double trusted_error = 0.1;

bool is_free_network(const simulation::Network& network) {
  return std::ranges::all_of(network.pieces,
                             [](const simulation::Costs& costs) { return costs.one_way(1) == 0; });
}

simulation::Machine slow_machine() {
  const simulation::Network ethernet{.pieces = {{.latency = 50'000, .per_byte = 10}}};
  return {.within_node = ethernet, .between_nodes = ethernet};
}

double total_of(const std::vector<StepResult>& rows) {
  double total = 0;
  for (const StepResult& row : rows) total += row.total();
  return total;
}

double in_messages(const std::vector<StepResult>& rows) {
  double total = 0;
  for (const StepResult& row : rows) total += row.halo + row.migration + row.other;
  return total;
}

}  // namespace

Check::Check(const Run& run)
    : machine_(simulation::fit_machine(run.trace)), crowded_(crowded_share(run.trace)) {
  const Trace& trace = run.trace;
  simulation::Changes changes = recorded_changes(trace, machine_);
  give_own_cores(trace, changes);
  changes.keeps_times = true;
  replay_ = run.engine.get<simulation::Replayer>().run(machine_, changes);
  const auto ranks = static_cast<int>(trace.ranks.size());
  has_costs_ =
      ranks == 1 || !is_free_network(machine_.within_node) || !is_free_network(machine_.between_nodes);
  if (!has_costs_) machine_ = slow_machine();
  Setup setup{.method = "recorded", .parts = ranks, .recorded_ranks = ranks};
  for (const Rank& rank : trace.ranks) setup.hosts.push_back(rank.host);
  recorded_.emplace(std::move(setup), machine_, 0);
}

void Check::advance(const mesh::Step& step, const Surroundings& around, StepLength length, bool is_chosen) {
  if (!recorded_) return;
  recorded_->advance(step, around);
  if (!is_chosen) return;
  rows_.push_back(recorded_->rows().back());
  length_ = {length_.recorded + length.recorded, length_.replayed + length.replayed};
}

bool Check::has_failed_for(const std::vector<StepResult>& rows) const {
  constexpr double negligible = 0.02, failed_error = 0.25;
  if (!has_costs_) return in_messages(rows) > negligible * total_of(rows);
  const double miss = std::abs(length_.replayed - length_.recorded);
  return !crowded_ && replay() != nullptr && miss > failed_error * length_.recorded &&
         miss > negligible * total_of(rows);
}

Known Check::judge(std::vector<TrialResult>& trials, std::vector<std::string>& warnings) const {
  const bool has_failed =
      std::ranges::any_of(trials, [&](const TrialResult& trial) { return has_failed_for(trial.rows); });
  if (has_costs_ && !has_failed) return Known::all;
  for (TrialResult& trial : trials)
    for (StepResult& row : trial.rows) {
      row.halo = row.migration = row.other = 0;
      if (has_failed) row.partitioning = 0;
    }
  if (!has_failed) return Known::total;
  warnings.push_back(fmt::format(
      "no time is predicted, since {}; give --machine a preset, or a file from 'rankscope calibrate'",
      has_costs_
          ? fmt::format("on the machine that was fitted from the trace, steps that took {} replay in {}",
                        show_seconds(length_.recorded), show_seconds(length_.replayed))
          : "the trace shows no costs of communication"));
  return Known::computation;
}

void Check::add_error(Report& report) const {
  const double reference = crowded_ ? length_.replayed : length_.recorded;
  if (has_failed_for(rows_) || reference <= 0 || (crowded_ && replay() == nullptr)) {
    report.summary.insert(report.summary.begin(), "Error on the recorded partition: unknown.");
    return;
  }
  const double predicted = total_of(rows_) - (has_costs_ ? 0 : in_messages(rows_));
  const double error = predicted / reference - 1;
  report.summary.insert(
      report.summary.begin(),
      fmt::format("Error on the recorded partition: {:+.1f}%. The model gives {}, and the steps took {}{}.",
                  100 * error, show_seconds(predicted), show_seconds(length_.recorded),
                  crowded_ ? fmt::format(" on shared cores, which replays as {} with a core for each rank",
                                         show_seconds(reference))
                           : ""));
  if (std::abs(error) > trusted_error)
    report.warnings.push_back(fmt::format(
        "the model misses the recorded partition's time by {:+.1f}%, so trust its predictions no further",
        100 * error));
  Table& table = report.tables.emplace_back(Table{"check",
                                                  "The model on the recorded partition",
                                                  {{"recorded_s", Unit::seconds},
                                                   {"reference_s", Unit::seconds},
                                                   {"predicted_s", Unit::seconds},
                                                   {"error", Unit::share}},
                                                  {{length_.recorded, reference, predicted, error}}});
  table.in_text = false;
}

}  // namespace rankscope::balance
