// What the user's probes recorded: each record, and sums by probe and rank.
#pragma once

#include "features/common/feature.hpp"
#include "trace/model/timed_rows.hpp"

namespace rankscope {

Command probes_command();

/// The command, but for --list.
Report analyse_probes(const Request& request);

void add_probes_stream(Decoding& decoding);

/// One warning for each probe and reason for which it was not armed, and one if probes took much of the run.
void warn_of_probe_problems(Trace& trace);

inline bool has_probes(const Trace& trace) {
  return resources::has_raw_stream(trace, resources::probes_content);
}

namespace server {
std::string answer_probe_lines(const Query& query);
std::string answer_probe_variables(const Query& query);
}  // namespace server

inline Feature probes_feature() {
  return {.commands = {probes_command},
          .streams = {{StreamDecoder::Stage::before_ending, add_probes_stream, warn_of_probe_problems}},
          .routes = {{"probe-lines", server::answer_probe_lines},
                     {"probe-variables", server::answer_probe_variables}},
          .flags = {{"has_probes", has_probes}}};
}

}  // namespace rankscope
