// The chains of waits that lead back to each delay. They are the same for every selection.
#pragma once

#include "base/sharing.hpp"
#include "engine/delays/links.hpp"

namespace rankscope {

/// A result of the engine.
struct Chains {
  explicit Chains(const Engine& engine);

  const ChainOrder& order() const { return order_.front(); }
  const Column<int32_t>& roots(size_t timeline) const { return roots_.front()[timeline]; }

  const Timelines& timelines;
  Shared<Column<Time>> met;  ///< by timeline and wait: when the two threads were last in step
  Shared<Column<WaitLink>> links;

 private:
  Shared<ChainOrder> order_;
  Shared<std::vector<Column<int32_t>>> roots_;
};

/// The wait's time in its call.
inline Time length_of(const Rank& rank, const Wait& wait) {
  return rank.folds.empty() ? wait.interval.length()
                            : rank.busy_part(rank.calls[wait.call], wait.interval.length());
}

}  // namespace rankscope
