// What passes between rankscope and a worker. Requests and replies are packets on a socket; the arrays are in
// a file in memory that both have open.
#pragma once

#include <array>
#include <climits>
#include <cstdint>
#include <ctime>

namespace rankscope::balancers {

struct WorkerRequest {
  std::array<char, PATH_MAX> library;
  std::array<char, 256> method;
  int32_t elements, parts, dimensions;
  int64_t step;
  /// Positions in the file, or -1 for an array that is absent.
  int64_t shares, costs, centres, first_edge, neighbours, edge_bytes, migration_bytes, current, is_pinned;
  int64_t ids, exact_centres;
  int64_t answer;  ///< the last array, which the worker writes
};

struct WorkerReply {
  double seconds;
  std::array<char, 1024> failure;  ///< empty if there is an answer
};

inline double cpu_seconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace rankscope::balancers
