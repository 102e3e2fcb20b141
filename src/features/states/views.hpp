// Sequences summed up by state, by time and by holding time. Each takes one pass over the visits.
#pragma once

#include "engine/sequences/sequence.hpp"
#include "trace/model/rows.hpp"

namespace rankscope::states {

using sequences::Sequence;
using sequences::Sequences;
using sequences::StateId;

struct Occupancy {
  StateId state;
  double seconds = 0;
  int64_t visits = 0;
  double share = 0, mean_holding = 0;
};

/// Occupancies are of visited states only, and the longest comes first.
struct Census {
  Interval span;
  int64_t visits = 0;
  std::vector<Occupancy> pooled;
  std::vector<std::vector<Occupancy>> by_entity;
  std::vector<StateId> plotted;  ///< the first dozen of `pooled`
};

Census take_census(const Sequences& all);

/// Cuts `span` into equal bins, and calls `use(bin, state, part of the bin from 0 to 1)` in order of time.
template <class Use>
void for_each_binned(const Sequence& sequence, Interval span, size_t bins, const Use& use) {
  if (span.length() == 0) return;
  const double scale = static_cast<double>(bins) / static_cast<double>(span.length());
  const auto position = [&](Time time) {
    return static_cast<double>(std::clamp(time, span.begin, span.end) - span.begin) * scale;
  };
  const auto& visits = sequence.visits;
  size_t index = std::ranges::upper_bound(visits, span.begin, {}, &sequences::Visit::begin) - visits.begin();
  for (index -= index > 0 ? 1 : 0; index < visits.size() && visits[index].begin < span.end; ++index) {
    if (!visits[index].state.exists()) continue;
    const double from = position(visits[index].begin);
    const double to = position(visits[index].begin + sequence.holding(index));
    for (auto bin = static_cast<size_t>(from); from < to && bin < bins && static_cast<double>(bin) < to;
         ++bin)
      use(bin, visits[index].state,
          std::min(to, static_cast<double>(bin + 1)) - std::max(from, static_cast<double>(bin)));
  }
}

/// Where a bin of `span` begins, in seconds.
inline double bin_edge(Interval span, size_t bin, size_t bins) {
  return seconds(span.begin) + seconds(span.length()) * static_cast<double>(bin) / static_cast<double>(bins);
}

/// The state that fills most of each bin; none where the bin has only a gap.
std::vector<StateId> dominant_states(const Sequence& sequence, Interval span, size_t bins);

/// A row for each plotted state, and a last one for all others together.
using ByPlotted = std::vector<std::vector<double>>;

/// How many entities are in the state, on average over each bin of the span.
ByPlotted presence(const Sequences& all, const Census& census, size_t bins);

/// The state's share of all time up to the end of each bin.
ByPlotted cumulative_shares(const Sequences& all, const Census& census, size_t bins);

/// Visits by holding time. Bin 0 is for those that last no time, and the others are four to a decade.
ByPlotted holding_counts(const Sequences& all, const Census& census);
/// The shortest holding time of a bin, in seconds.
double holding_edge(size_t bin);

}  // namespace rankscope::states
