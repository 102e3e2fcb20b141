// Machine files, and the built-in ones.
#pragma once

#include <optional>
#include <string_view>

#include "engine/replay/machine.hpp"

namespace rankscope::simulation {

/// Errors name `file`, the line and the nearest right word.
Machine parse_machine(const std::string& file, std::string_view text);

/// Text that `parse_machine` reads back.
std::string machine_text(const Machine& machine);

/// "ideal" is the first.
std::vector<std::string> preset_names();
std::optional<Machine> find_preset(std::string_view name);

/// Sets one key of the file, such as "latency=2us" or "between_nodes.bandwidth=x0.5". A cost with no network
/// named holds for both, and for all sizes. A value like "x2" multiplies. `what` names the option in errors.
void set_key(Machine& machine, std::string_view assignment, std::string_view what);

}  // namespace rankscope::simulation
