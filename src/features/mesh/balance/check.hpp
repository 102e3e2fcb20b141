// How far the model of `balance` can be trusted on one trace: the machine that is fitted from it, and the
// error on the recorded partition.
#pragma once

#include "features/common/command.hpp"
#include "features/mesh/balance/results.hpp"

namespace rankscope::balance {

class Check {
 public:
  /// For a trace with calls. It replays the whole run.
  explicit Check(const Run& run);

  /// If the fit found no costs, a slow machine stands in, which shows whether they would matter.
  const simulation::Machine& machine() const { return machine_; }
  /// Null if the replay does not reach the end.
  const simulation::Outcome* replay() const { return replay_.stops.empty() ? &replay_ : nullptr; }

  /// Each step of the trials, in order. Without `is_chosen` it does not count.
  void advance(const mesh::Step& step, const Surroundings& around, StepLength length, bool is_chosen);

  /// What is known of trials on `machine()`, whose figures that stem from a failed fit it clears.
  Known judge(std::vector<TrialResult>& trials, std::vector<std::string>& warnings) const;

  /// The first sentence of the summary, and the table `check`.
  void add_error(Report& report) const;

 private:
  bool has_failed_for(const std::vector<StepResult>& rows) const;

  simulation::Machine machine_;
  bool has_costs_ = true;
  std::optional<double> crowded_;
  simulation::Outcome replay_;
  std::optional<Trial> recorded_;
  std::vector<StepResult> rows_;  ///< its chosen ones
  StepLength length_;
};

}  // namespace rankscope::balance
