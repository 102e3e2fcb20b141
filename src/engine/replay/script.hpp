// What the simulator needs of a trace beyond its columns, whatever the machine.
#pragma once

#include <unordered_map>

#include "base/sharing.hpp"
#include "engine/completions.hpp"
#include "engine/replay/collectives.hpp"
#include "trace/model/collective_sequence.hpp"

namespace rankscope::simulation {

/// The collectives of one communicator.
struct Collectives {
  struct Instance {
    int64_t sent = 0, received = 0;
    int root = 0;  ///< a member
    Operation operation = Operation::local;
    bool is_whole = true;   ///< the trace has it on every member
    bool is_loose = false;  ///< some member left before the last came, so no algorithm of ours fits it
  };

  bool outside_mpi = false;
  std::vector<int> ranks;  ///< by member
  std::unordered_map<int, int> members;
  CollectiveSequence sequence;  ///< of those members
  std::vector<Instance> instances;
  std::vector<std::vector<int>> sources, destinations;  ///< of each member, in neighbourhood collectives
};

/// A dependency for which the simulator has no model. The call ends no earlier than the simulated release.
struct Hold {
  CallId call;
  uint32_t release = 0;       ///< in `Script::releases`
  int32_t from = 0;           ///< the rank
  bool is_by_chance = false;  ///< it follows from the recorded order, and not from what the program asks for
  int64_t bytes = -1;         ///< of the message that brings the release, if the machine is to charge for one
};

/// A recorded moment of one thread, for which some call waits.
struct ReleaseTime {
  int32_t rank = 0;
  uint32_t thread = 0;
  Time time = 0;

  auto operator<=>(const ReleaseTime&) const = default;
};

struct Script {
  explicit Script(const Trace& trace);

  /// Does the simulator work out by itself when the operation completes?
  bool has_model(const Rank& rank, const Op& op) const;
  bool is_outside_mpi(const Envelope& envelope) const {
    return has_device_roles && envelope.communicator.exists() &&
           collectives[envelope.communicator].outside_mpi;
  }

  bool has_device_roles = false;
  std::vector<DeviceRole> roles;         ///< by site
  std::vector<FunctionClass> classes;    ///< by site
  std::vector<bool> is_step;             ///< by site: its time is not computation
  Shared<Completions> completions;       ///< by rank
  std::vector<bool> is_probed;           ///< by rank: some probe looks for a message of its
  std::vector<size_t> first_ops;         ///< where each rank's ops lie among all; and their number
  std::vector<Collectives> collectives;  ///< by communicator
  std::vector<std::string> hosts;
  /// By rank, if there are any: each MPI_Mrecv or MPI_Imrecv, and the receive that counts as posted there.
  std::vector<std::vector<std::pair<CallId, OpId>>> takings;
  std::vector<Column<Hold>> holds;    ///< of each rank, by call
  std::vector<ReleaseTime> releases;  ///< sorted

  /// A barrier of threads, or a collective of NCCL or gloo, is a release that comes with the last of its
  /// arrivals, whichever that now is. These releases are the last.
  std::vector<uint32_t> barrier_sizes;
  std::vector<std::pair<uint32_t, uint32_t>> arrivals;  ///< a release and its barrier; sorted

 private:
  void add_holds(const Trace& trace);
};

}  // namespace rankscope::simulation
