// Traces of common programs, at any size. Times come from a simple network model and respect causality.
#pragma once

#include "base/files.hpp"
#include "base/quantity.hpp"

namespace rankscope::generate {

struct Parameters {
  std::string shape = "halo2d";
  int ranks = 4;
  int64_t iterations = 100;
  int64_t bytes = 1024;
  Time work = 100'000;   ///< of one rank in one iteration
  double imbalance = 0;  ///< the last rank works this much longer, as a share of `work`
  double noise = 0;      ///< all work is lengthened by a random share of up to this
  uint64_t seed = 1;
  int ranks_per_file = 1;
  bool deadlock = false;  ///< in place of MPI_Finalize, each rank waits for the next until it is killed
};

/// With n ranks, one iteration has:
///   ping-pong      2n calls, n messages (n is even)
///   ring           n calls, n messages
///   haloDd         (4D + 1)n calls, 2Dn messages, on a periodic grid of D = 1, 2 or 3 dimensions
///   collectives    4n calls: broadcast, reduce, allreduce and barrier
///   communicators  2n calls, n messages: a ring and a barrier on a new copy of the world
///   master-worker  4(n - 1) calls, 2(n - 1) messages; rank 0 receives with a wildcard
/// Each rank makes two more calls, to begin and to end.
std::vector<std::string> shape_names();

/// Gives the number of calls. The folder must not exist.
uint64_t write_trace(const Path& folder, const Parameters& parameters);

}  // namespace rankscope::generate
