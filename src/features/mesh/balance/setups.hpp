// The trials that the options of `balance` ask for.
#pragma once

#include "features/common/command.hpp"
#include "features/mesh/balance/trial.hpp"

namespace rankscope::balance {

bool is_plugin(std::string_view method);

std::vector<Option> setup_options();

/// Each method under each policy for each count of parts. A method that cannot work on that mesh is left out
/// with a warning.
std::vector<Setup> setups_for(const Request& request, const mesh::Graph& graph, int64_t steps,
                              std::vector<std::string>& warnings);

}  // namespace rankscope::balance
