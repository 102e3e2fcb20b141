// The machines and changes that the options of `replay` ask for.
#pragma once

#include "engine/replay/replay.hpp"
#include "features/common/command.hpp"

namespace rankscope {

struct ReplayCase {
  std::string name;
  simulation::Machine machine;
  simulation::Changes changes;
  std::vector<std::string> what_ifs;  ///< in words
  std::vector<std::string> warnings;
  bool rests_on_recorded_network = false;  ///< it asks what a change of that network would do
};

/// The options that `replay_cases` reads.
std::vector<Option> replay_case_options();

/// "recorded", then "machine" with --machine, then "what_if" with any what-if. The last is the final case.
std::vector<ReplayCase> replay_cases(const Request& request);

}  // namespace rankscope
