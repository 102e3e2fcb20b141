// A machine from the timings of app/mpi_programs/calibrate.cpp. docs/architecture.md lists them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/replay/machine.hpp"

namespace rankscope::simulation {

struct SizeTimings {
  int64_t bytes = 0;
  double one_way = 0;   ///< half a ping-pong
  double send = 0;      ///< within MPI_Send
  double exchange = 0;  ///< both ranks post a receive, send and wait
};

/// Of one pair of ranks.
struct PairTimings {
  int64_t eager_limit = INT64_MAX;
  double further_message = 0;  ///< what one more of the smallest, each way, adds to an exchange
  double post = 0;             ///< of MPI_Irecv
  double reduction_per_byte = 0;
  std::vector<SizeTimings> sizes;  ///< at least two, ascending
};

struct Calibration {
  int ranks = 0;        ///< 0 if the benchmark did not start
  std::string library;  ///< the MPI's name and version
  std::optional<PairTimings> within_node, between_nodes;
  double disturbed = 0;  ///< the share of the time in which the ranks had no processor
};

/// Skips whatever else the launcher printed. Throws if the benchmark's own lines are damaged.
Calibration read_calibration(std::string_view output);

/// Needs at least one pair. If there is only one, it stands for both networks.
Machine calibrated_machine(const Calibration& calibration);

}  // namespace rankscope::simulation
