// Cuts each run into equal spans of time. Entities of one run move together, so single visits are no
// independent samples; these batches nearly are, and every interval and p-value rests on them.
#pragma once

#include "features/states/model/fitted.hpp"

namespace rankscope::model {

constexpr size_t batches_per_run = 20;

/// A visit, in the chain's terms.
struct Step {
  const sequences::Sequence& sequence;
  size_t index;
  uint32_t node;
  uint32_t previous;  ///< none at the start and after a gap
  size_t batch;       ///< in which it begins, counted over all runs
};

class Observed {
 public:
  explicit Observed(Runs runs);

  size_t batch_count() const { return runs_.size() * batches_per_run; }
  size_t state_count() const { return joined_.states.size(); }
  Time end_of(size_t batch) const { return ends_[batch]; }

  template <class Visitor>
  void for_each_step(const Visitor& visit) const {
    for (size_t run = 0; run < runs_.size(); ++run)
      for (const sequences::Sequence& sequence : runs_[run]->entities) {
        size_t batch = run * batches_per_run;
        uint32_t previous = sequences::StateId::none;
        for (size_t index = 0; index < sequence.visits.size(); ++index) {
          const auto [begin, state] = sequence.visits[index];
          while (begin >= ends_[batch]) ++batch;
          const uint32_t node = state.exists() ? joined_.of_run[run][state] : sequences::StateId::none;
          if (state.exists()) visit(Step{sequence, index, node, previous, batch});
          previous = node;
        }
      }
  }

 private:
  Runs runs_;
  sequences::JoinedStates joined_;
  std::vector<Time> ends_;  ///< a run's last batch never ends
};

struct Batch {
  double all_seconds = 0;
  std::vector<double> seconds;      ///< by node
  std::vector<double> transitions;  ///< by edge, node after node
};

std::vector<Batch> count_batches(const Observed& observed, const Chain& chain);
/// The sums of each `group` in a row.
std::vector<Batch> merge_batches(std::span<const Batch> batches, size_t group);

}  // namespace rankscope::model
