#include "engine/replay/basis.hpp"

#include <algorithm>
#include <cmath>

#include "engine/loops/phases.hpp"
#include "engine/time/efficiency.hpp"

namespace rankscope::simulation {

double replay_error(Time replayed, Time recorded) {
  return recorded > 0 ? seconds(replayed) / seconds(recorded) - 1 : 0;
}

bool fit_failed(const Trace& trace, const Machine& fitted) {
  const auto is_free = [](const Network& network) {
    return std::ranges::all_of(network.pieces, [](const Costs& costs) { return costs.one_way(1) == 0; });
  };
  return trace.ranks.size() > 1 && is_free(fitted.within_node) && is_free(fitted.between_nodes);
}

double noise_between_runs(const Engine& engine) {
  const Visits& visits = engine.get<Iterations>().visits;
  const Time span = measured_span(engine.trace).length();
  if (count_visits(visits) < 5 || span == 0) return 0;
  const std::vector<Interval>& trips = *std::ranges::max_element(visits, {}, &std::vector<Interval>::size);
  // Steps from one trip to the next leave out a trend, which another run would repeat. Their squares add up
  // to the variance of the difference between two runs.
  double squares = 0;
  for (size_t trip = 1; trip < trips.size(); ++trip)
    squares += std::pow(seconds(trips[trip].length() - trips[trip - 1].length()), 2);
  return 1.96 * std::sqrt(squares) / seconds(span);
}

}  // namespace rankscope::simulation
