#include "simulation/replay.hpp"

namespace rankscope::simulation {

Time Outcome::span() const { return ends.empty() ? 0 : Interval{start, std::ranges::max(ends)}.length(); }

}  // namespace rankscope::simulation
