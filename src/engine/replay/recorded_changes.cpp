#include "engine/replay/recorded_changes.hpp"

#include "base/quantity.hpp"

namespace rankscope {

simulation::Changes recorded_changes(const Trace& trace, std::optional<simulation::Machine> recorded_on) {
  simulation::Changes changes{.recorded_on = std::move(recorded_on)};
  for (const auto& [name, value] : trace.properties)
    if (name == "recorder_cost_ns") changes.recorder_cost = number_between(value, 0, 1e9).value_or(0);
  return changes;
}

}  // namespace rankscope
