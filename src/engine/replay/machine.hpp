// A machine as the replay sees it. Times are in nanoseconds. docs/file-formats.md gives the file.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace rankscope::simulation {

/// What a message costs, after LogGOPS. The three costs of a byte overlap, so the largest sets the pace.
struct Costs {
  int64_t from_bytes = 0;  ///< the smallest size that these hold for
  double latency = 0;
  double send_overhead = 0, receive_overhead = 0;  ///< of the processors, for each message
  double per_byte = 0;                             ///< of the link: 1 / bandwidth
  double send_per_byte = 0, receive_per_byte = 0;  ///< of the processors

  double send_time(double bytes) const { return send_overhead + bytes * send_per_byte; }
  double receive_time(double bytes) const { return receive_overhead + bytes * receive_per_byte; }
  /// From the link's first byte to the message's arrival.
  double flight(double bytes) const {
    return latency + bytes * std::max({per_byte, send_per_byte, receive_per_byte});
  }
  double one_way(double bytes) const { return send_overhead + flight(bytes) + receive_overhead; }
};

struct Network {
  int64_t eager_limit = INT64_MAX;     ///< a larger message leaves only once its receive is posted
  std::vector<Costs> pieces{Costs()};  ///< by size; the first is from 0

  const Costs& costs(int64_t bytes) const {
    size_t piece = pieces.size() - 1;
    while (piece > 0 && bytes < pieces[piece].from_bytes) --piece;
    return pieces[piece];
  }
};

enum class Placement : uint8_t { recorded, block, cyclic, listed };

/// As it is made, this is the ideal network: everything but computation is free.
struct Machine {
  std::string name = "ideal";
  bool is_illustrative = false;
  int nodes = 0;                  ///< 0 for as many as it takes
  int cores = 0;                  ///< of a node; 0 for as many as it takes
  std::vector<double> speeds{1};  ///< of each node against the recorded machine; the list repeats
  Placement placement = Placement::recorded;
  std::vector<int> listed_nodes;  ///< by rank
  Network within_node, between_nodes;
  double call_overhead = 0;       ///< of posting a receive, of a failed poll, and of entering a collective
  double reduction_per_byte = 0;  ///< of combining two buffers

  double speed_of(int node) const { return speeds[node % speeds.size()]; }
};

/// Each rank's node, counted from 0, given the host on which each was recorded ("" if unknown). Throws if
/// they do not fit the machine.
std::vector<int> place_ranks(const Machine& machine, const std::vector<std::string>& hosts);

}  // namespace rankscope::simulation
