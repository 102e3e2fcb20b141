// What the simulator needs of a trace beyond its columns, whatever the machine.
#pragma once

#include <unordered_map>

#include "engine/replay/collectives.hpp"
#include "trace/model/trace.hpp"

namespace rankscope::simulation {

/// The collectives of one communicator.
struct Collectives {
  struct Instance {
    int64_t sent = 0, received = 0;
    int root = 0;  ///< a member
    Operation operation = Operation::local;
    bool is_whole = true;  ///< the trace has it on every member
  };

  std::vector<int> ranks;  ///< by member
  std::unordered_map<int, int> members;
  std::vector<Instance> instances;
  std::vector<std::vector<int>> sources, destinations;  ///< of each member, in neighbourhood collectives
};

struct Script {
  explicit Script(const Trace& trace);

  std::vector<FunctionClass> classes;     ///< by site
  std::vector<Column<OpId>> completions;  ///< of each rank, by the call that completes them
  std::vector<size_t> first_ops;          ///< where each rank's ops lie among all; and their number
  std::vector<Collectives> collectives;   ///< by communicator
  std::vector<std::string> hosts;
};

}  // namespace rankscope::simulation
