// Time that is charged to one rank, by what it was doing, with the samples that say more.
#pragma once

#include <map>
#include <unordered_map>

#include "engine/time/timelines.hpp"

namespace rankscope {

/// The wait that added most to a sum.
struct Peak {
  double cost = 0;
  Interval wait;
  SiteId site;  ///< of the wait

  void add(const Peak& other) {
    if (other.cost > cost) *this = other;
  }
};

struct Cost {
  double all = 0;     ///< in nanoseconds
  double direct = 0;  ///< the part that did not come through a chain of waits
  Peak peak;

  void add(const Cost& other) {
    all += other.all;
    direct += other.direct;
    peak.add(other.peak);
  }
  Cost times(double share) const {
    return {all * share, direct * share, {peak.cost * share, peak.wait, peak.site}};
  }
};

/// A sum of weighted samples, in nanoseconds.
struct Score {
  double sum = 0;
  double variance = 0;
  Peak peak;

  void add(const Score& other) {
    sum += other.sum;
    variance += other.variance;
    peak.add(other.peak);
  }
};

struct Charges {
  std::unordered_map<uint32_t, Cost> by_activity;
  std::unordered_map<uint32_t, Score> by_frame;
};

/// Calls `add(frame, score)` for samples that each stand for `weight` nanoseconds. Of very many, an even part
/// stands for all.
template <class Add>
void score_samples(std::span<const Sample> samples, double weight, const Peak& peak, const Add& add) {
  constexpr size_t enough = 2048;
  const size_t stride = samples.size() / enough + 1;
  weight *= static_cast<double>(stride);
  for (size_t i = 0; i < samples.size(); i += stride)
    add(samples[i].frame, Score{weight, weight * weight, peak});
}

/// A line of code, or failing that an activity, on one rank.
struct Item {
  int rank = 0;
  Activity activity;       ///< if `line` is none
  LocationId line;         ///< from samples
  LocationId called_from;  ///< the call that leads to most of those samples, if known
  Cost cost;
};

/// Shares a rank's computation out over the lines that its samples point to. What they do not account for,
/// such as sleep, stays with its activity. The items add up to the charges.
std::vector<Item> itemise(const Timelines& timelines, int rank, const Charges& charges);

}  // namespace rankscope
