// Finds which of the processes' own communicator numbers mean the same communicator. It is the same one
// if it has the same parent, members and tag, and each process made as many such ones before it. For
// MPI_Intercomm_create, the parent and tag are those of the two leaders, whom the other members follow.
#pragma once

#include "trace/logs/recording.hpp"
#include "trace/model/catalogue.hpp"

namespace rankscope {

/// A communicator as one process sees it.
struct LocalCommunicator {
  CommId id;
  uint32_t own_group = 0;
  uint32_t peer_group = 0;  ///< that the ranks in its calls refer to
};

using LocalCommunicators = std::unordered_map<uint64_t, LocalCommunicator>;

/// By rank, for this process's share of them. Also fills in the neighbourhoods of all ranks. A malformed
/// definition is left out.
std::vector<LocalCommunicators> name_communicators(Trace& trace, Catalogue& catalogue, const logs::Job& job);

}  // namespace rankscope
