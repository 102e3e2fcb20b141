#include "engine/sequences/holding_times.hpp"

#include <algorithm>
#include <cmath>

namespace rankscope::sequences {
namespace {

/// Weighted sums in Welford's way, which stay exact for constant holding times.
struct HoldingMoments {
  double weight = 0, mean = 0, squares = 0;

  void add(const HoldingMoments& other, double factor = 1) {
    if (other.weight == 0) return;
    const double added = other.weight * factor, step = other.mean - mean;
    weight += added;
    mean += step * (added / weight);
    squares += other.squares * factor + added * step * (other.mean - mean);
  }
};

/// The visits to one state.
struct HoldingSample {
  double seconds = 0, visits = 0, exits = 0;
  std::vector<Time> cut_off;  ///< sorted: how long those had lasted that were seen to begin, and not to end
  std::vector<HoldingMoments> whole;  ///< by how many of those they reach

  /// Kaplan and Meier's estimate: each visit that is cut off hands its weight on to all longer ones.
  HoldingTime estimate() const {
    const double time_per_exit = seconds / (exits > 0 ? exits : visits);
    double longer = 0;
    for (const HoldingMoments& part : whole) longer += part.weight;
    if (longer == 0) return {visits > 0 ? time_per_exit : 0};
    HoldingMoments all;
    double weight = 1;
    size_t passed = 0;
    for (;; ++passed) {
      all.add(whole[passed], weight);
      longer -= whole[passed].weight;
      if (longer == 0) break;
      const double left = longer + static_cast<double>(cut_off.size() - passed - 1);
      weight *= (left + 1) / left;
    }
    // Those that outlast every whole visit go on for as long as a visit does on average, with no memory.
    if (const size_t outlasting = cut_off.size() - passed; outlasting > 0) {
      const double rest = outlasting >= fewest_for_a_tail ? time_per_exit : 0;
      all.add({1, rankscope::seconds(cut_off.back()) + rest, rest * rest},
              weight * static_cast<double>(outlasting));
    }
    return {all.mean, all.weight > 1 ? std::sqrt(std::max(0.0, all.squares) / (all.weight - 1)) : 0};
  }
};

}  // namespace

std::vector<HoldingTime> estimate_holding_times(std::span<const NumberedSequences> runs, size_t states) {
  std::vector<HoldingSample> samples(states);
  const auto for_each_visit = [&](const auto& use) {
    for (const auto& [entities, places] : runs)
      for (const Sequence& sequence : entities)
        for (size_t index = 0; index < sequence.visits.size(); ++index)
          if (const StateId state = sequence.visits[index].state; state.exists())
            use(samples[places.empty() ? uint32_t{state} : places[state]], sequence.holding(index),
                has_entry(sequence, index), has_exit(sequence, index));
  };
  for_each_visit([](HoldingSample& sample, Time held, bool began, bool ended) {
    sample.seconds += seconds(held);
    ++sample.visits;
    sample.exits += ended ? 1 : 0;
    if (began && !ended) sample.cut_off.push_back(held);
  });
  for (HoldingSample& sample : samples) {
    std::ranges::sort(sample.cut_off);
    if (sample.visits > 0) sample.whole.resize(sample.cut_off.size() + 1);
  }
  for_each_visit([](HoldingSample& sample, Time held, bool began, bool ended) {
    if (began && ended)
      sample.whole[std::ranges::upper_bound(sample.cut_off, held) - sample.cut_off.begin()].add(
          {1, seconds(held)});
  });
  std::vector<HoldingTime> times(states);
  std::ranges::transform(samples, times.begin(), &HoldingSample::estimate);
  return times;
}

}  // namespace rankscope::sequences
