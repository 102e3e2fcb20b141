// `states`: a run as sequences of states, seen against time, event number and frequency.
#pragma once

#include "features/common/feature.hpp"
#include "features/states/model/model.hpp"
#include "features/states/tables/states.hpp"

namespace rankscope {

Command states_command();

namespace states {
/// The command, but for --save.
Report analyse_states(const Request& request);
}  // namespace states

void add_states_stream(Decoding& decoding);
void mention_states(const Run& run, Summary summary, std::vector<std::string>& sentences);

inline Feature states_feature() {
  return {.commands = {states_command, model_command},
          .streams = {{StreamDecoder::Stage::adds_threads, add_states_stream}},
          .importers = {{Importer::Sign::titles, state_table_input()}},
          .mention = mention_states};
}

}  // namespace rankscope
