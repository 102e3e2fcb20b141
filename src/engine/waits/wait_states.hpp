// The intervals in which a call could do nothing because its release had not come. docs/analyses.md gives the
// definitions.
#pragma once

#include <atomic>
#include <functional>

#include "engine/engine.hpp"

namespace rankscope {

struct Wait {
  /// A `Release`, without saying which edge of the call it was.
  struct Cause {
    int32_t rank = -1;
    CallId call;
  };

  Interval interval;  ///< in a row of folded polls, only the busy part of it is waiting
  CallId call;
  Cause cause;
  WaitKind kind{};
};

/// A result of the engine. Each rank's are found when they are first asked for, in one pass over its
/// dependencies.
class Waits {
 public:
  explicit Waits(const Engine& engine) : trace_(engine.trace), ranks_(trace_.ranks.size()) {}

  /// In the order of the rank's calls. No two of one thread overlap.
  std::span<const Wait> of(int rank) const;

  /// The same in batches, and not kept: for a command that needs them only once.
  void stream(int rank, const std::function<void(std::span<const Wait>)>& use) const;

 private:
  struct OfRank {
    std::once_flag once;
    std::atomic<bool> is_kept = false;
    Column<Wait> waits;
  };

  const Trace& trace_;
  mutable std::vector<OfRank> ranks_;
};

/// The selected part of a wait.
inline Time time_lost(const Rank& rank, int number, const Wait& wait, const Selection& selection) {
  if (selection.filter() != nullptr && !selection.has_call(number, rank.calls[wait.call])) return 0;
  return rank.busy_part(rank.calls[wait.call], selection.overlap(number, wait.interval));
}

}  // namespace rankscope
