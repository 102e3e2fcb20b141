// The records of one export, by process. Of what it says about the machine and the user's environment, only
// the host's name is read.
#pragma once

#include "interchange/common/callers.hpp"

namespace rankscope::nsight {

/// One row of the tables of MPI. A call that completes several requests has a row for each.
struct MpiRow {
  uint32_t mark = 0;
  std::optional<int64_t> communicator, peer, tag, request;
  int64_t bytes = 0, received = 0;
};

struct Process {
  std::string host;
  uint64_t pid = 0;
  std::optional<int> rank;
  std::map<int64_t, Track*> threads;                      ///< by id
  std::map<int64_t, Track*> ranges;                       ///< those of a thread that need not nest
  std::map<std::pair<int64_t, int64_t>, Track*> streams;  ///< by device and id
  std::optional<int64_t> mpi_thread;

  // Marks, by correlation.
  std::unordered_map<int64_t, uint32_t> calls;
  std::vector<std::pair<int64_t, uint32_t>> work;
  std::vector<std::pair<int64_t, const Track*>> synchronised;  ///< streams, by correlation
  std::vector<MpiRow> mpi;
};

/// `origins` is by function, and grows.
std::vector<Process> read_processes(const Path& path, Draft& draft, std::vector<Origin>& origins);

/// After `build_calls`. Adds the operations of `processes`, which are by rank, if the rows tell their
/// partners.
void add_mpi_operations(std::span<const Process* const> processes, Draft& draft);

}  // namespace rankscope::nsight
