// The mean and the deviation of each state's holding time. An end or a gap cuts long visits off more often
// than short ones, so the whole visits alone would be too short; docs/architecture.md has the method.
#pragma once

#include <span>

#include "engine/sequences/sequence.hpp"

namespace rankscope::sequences {

/// Whether the visit was seen to begin, and to end.
inline bool has_entry(const Sequence& sequence, size_t index) {
  return index > 0 && sequence.visits[index - 1].state.exists();
}
inline bool has_exit(const Sequence& sequence, size_t index) {
  return index + 1 < sequence.visits.size() && sequence.visits[index + 1].state.exists();
}

/// In seconds.
struct HoldingTime {
  double mean = 0, deviation = 0;
};

struct NumberedSequences {
  std::span<const Sequence> entities;
  std::span<const uint32_t> places;  ///< by StateId, the place in the result; empty if that is the id
};

/// For a state that is never seen to end, the mean is that of the times seen. Two passes over the visits.
std::vector<HoldingTime> estimate_holding_times(std::span<const NumberedSequences> runs, size_t states);

/// A visit that outlasts all whole ones is taken to go on only if so many do. One alone is mostly just the
/// last visit of a run.
constexpr size_t fewest_for_a_tail = 2;

}  // namespace rankscope::sequences
