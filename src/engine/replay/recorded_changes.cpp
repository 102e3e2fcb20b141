#include "engine/replay/recorded_changes.hpp"

#include "base/quantity.hpp"

namespace rankscope {

simulation::Changes recorded_changes(const Trace& trace) {
  simulation::Changes changes;
  for (const auto& [name, value] : trace.properties)
    if (name == "recorder_cost_ns") changes.recorder_cost = number_between(value, 0, 1e9).value_or(0);
  return changes;
}

}  // namespace rankscope
