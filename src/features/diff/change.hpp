// How much a quantity changed between two sets of repeated runs, and how much of that could be noise.
#pragma once

#include <optional>
#include <span>

namespace rankscope {

struct Change {
  double before = 0;  ///< the mean of the runs
  double after = 0;
  /// Half the width of the 95% confidence interval of `amount`; nothing unless a side has several runs.
  std::optional<double> noise;

  double amount() const { return after - before; }
  /// With no repeats, every change is taken at its face value.
  bool is_clear() const { return amount() > noise.value_or(0) || -amount() > noise.value_or(0); }
};

/// Welch's interval. A side with one run is taken to vary as much as the other. Neither may be empty.
Change measure_change(std::span<const double> before, std::span<const double> after);

}  // namespace rankscope
