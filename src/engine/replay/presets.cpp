// The built-in machines. Their figures are round ones of the right order, and not measurements.
#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/replay/machine_file.hpp"

namespace rankscope::simulation {
namespace {

constexpr const char* preset_node = R"(
illustrative = true
call_overhead = "30 ns"
reduction_bandwidth = "5 GB/s"

[within_node]
eager_limit = "4 KiB"
latency = "200 ns"
bandwidth = "10 GB/s"
send_overhead = "50 ns"
receive_overhead = "50 ns"
)";

struct MachinePreset {
  const char* name;
  const char* layout;
  const char* network;
};

// The clusters have one rank a node, so that even a run from a laptop uses their networks.
constexpr const char* rank_a_node = R"(placement = "cyclic")";

constexpr MachinePreset machine_presets[] = {{"shared-memory", "nodes = 1\nplacement = \"block\"", ""},
                                             {"infiniband", rank_a_node, R"(
[between_nodes]
eager_limit = "16 KiB"
latency = "1 us"
bandwidth = "100 Gbit/s"
send_overhead = "150 ns"
receive_overhead = "150 ns"
)"},
                                             {"ethernet-10g", rank_a_node, R"(
[between_nodes]
eager_limit = "64 KiB"
latency = "12 us"
bandwidth = "10 Gbit/s"
send_overhead = "2 us"
receive_overhead = "2 us"
send_bandwidth = "4 GB/s"
receive_bandwidth = "4 GB/s"
)"},
                                             {"ethernet-1g", rank_a_node, R"(
[between_nodes]
eager_limit = "64 KiB"
latency = "45 us"
bandwidth = "1 Gbit/s"
send_overhead = "3 us"
receive_overhead = "3 us"
send_bandwidth = "4 GB/s"
receive_bandwidth = "4 GB/s"
)"}};

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names{Machine().name};
  for (const MachinePreset& preset : machine_presets) names.emplace_back(preset.name);
  return names;
}

std::optional<Machine> find_preset(std::string_view name) {
  const std::string wanted = lower_case(name);
  if (wanted == Machine().name) return Machine();
  for (const MachinePreset& preset : machine_presets)
    if (wanted == preset.name)
      return parse_machine(wanted, fmt::format("{}{}{}", preset.layout, preset_node, preset.network));
  return std::nullopt;
}

}  // namespace rankscope::simulation
