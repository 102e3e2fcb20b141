// The trials that the options of `balance` ask for.
#pragma once

#include "features/common/command.hpp"
#include "features/mesh/balance/trial.hpp"

namespace rankscope::balance {

std::vector<Option> setup_options();

/// Each method under each policy for each count of parts. A method that cannot work on that mesh is left out
/// with a warning.
std::vector<Setup> setups_for(const Request& request, const mesh::Graph& graph, int64_t steps,
                              std::vector<std::string>& warnings);

std::vector<std::string> built_in_methods();

/// Does --method name a path? Throws if it names anything else that is not built in.
bool may_load_plugin(const Arguments& arguments);

}  // namespace rankscope::balance
