// How good a division of a mesh into parts is.
#pragma once

#include <span>

#include "features/mesh/history/history.hpp"
#include "trace/model/selection.hpp"

namespace rankscope::mesh {

/// What one part sends to another in a step.
struct Traffic {
  int32_t source, destination;
  double bytes;
};

struct Boundary {
  int64_t cut = 0;               ///< edges between parts, each once
  double halo_bytes = 0;         ///< sent across them, both ways
  std::vector<Traffic> traffic;  ///< by source, then destination
};

/// Does any of it lie in the selected time? A step with no times always does.
inline bool is_selected(const Step& step, const Selection& selection) {
  if (!step.interval) return true;
  const Interval padded{step.interval->begin, step.interval->end + 1};
  return std::ranges::any_of(selection.ranks(),
                             [&](int rank) { return selection.overlap(rank, padded) > 0; });
}

/// Linear in the edges.
Boundary measure_boundary(const Graph& graph, std::span<const int32_t> parts, int part_count);

std::vector<double> loads_of(std::span<const float> costs, std::span<const int32_t> parts, int part_count);

/// Moves the cost of elements that changed their owner within the step to the ranks on which it fell. `loads`
/// are by recorded rank, and a cost of 1 counts as `unit` in them.
void charge_strays(const Step& step, size_t metric, std::span<double> loads, double unit = 1);

/// max / mean - 1, or 0 if there is no load.
double imbalance_of(std::span<const double> loads);

}  // namespace rankscope::mesh
