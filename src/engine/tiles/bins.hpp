// Adds up, exactly, how much of each bin of time some threads spend in each category.
#pragma once

#include "engine/tiles/scene.hpp"

namespace rankscope {

/// `count` bins of 2^`shift` nanoseconds, from bin number `first` on.
struct Grid {
  int shift = 0;
  int64_t first = 0;
  size_t count = 0;

  Interval span() const { return {first << shift, (first + static_cast<int64_t>(count)) << shift}; }

  /// The finest that covers the window with at most `most` bins.
  static Grid covering(Interval window, size_t most);
};

/// By bin, and then category.
using Shares = std::vector<float>;

/// The mean over the threads. It costs their chosen calls within the grid, plus the bins.
Shares measure_shares(const Scene& scene, std::span<const ThreadRef> threads, const Grid& grid,
                      const ChosenCalls& chosen);

/// Out of 255. What is there at all gets at least 1, so that short waits stay visible.
void quantise(std::span<const float> shares, uint8_t* out);

}  // namespace rankscope
