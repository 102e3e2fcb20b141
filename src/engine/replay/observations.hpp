// What a sample of a trace's calls shows of the costs of communication.
#pragma once

#include <array>

#include "trace/model/trace.hpp"

namespace rankscope::simulation {

struct Timing {
  int64_t bytes = 0;
  double time = 0;
};

struct NetworkTimings {
  int64_t eager_limit = INT64_MAX;
  /// From when both ends were ready until the message was complete, in a call that waited for it.
  std::vector<Timing> transfers;
  std::vector<Timing> sends, receives;    ///< calls that did not wait
  std::vector<Timing> rounds;             ///< of collectives, once the last member had come
  std::vector<Timing> unhindered_rounds;  ///< those of that member itself, for which the others were ready
};

struct Observations {
  std::array<NetworkTimings, 2> networks;  ///< within a node, and between nodes
  std::vector<double> postings;            ///< of receives whose message was not yet sent
};

Observations observe_costs(const Trace& trace);

}  // namespace rankscope::simulation
