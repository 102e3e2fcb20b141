// Finds which of the processes' own communicator numbers mean the same communicator. It is the same one
// if it has the same parent, members and tag, and each process made as many such ones before it.
#pragma once

#include "trace/logs/definitions.hpp"
#include "trace/model/catalogue.hpp"

namespace rankscope {

/// A communicator as one process sees it.
struct LocalCommunicator {
  CommId id;
  uint32_t own_group = 0;
  uint32_t peer_group = 0;  ///< that the ranks in its calls refer to
};

using LocalCommunicators = std::unordered_map<uint64_t, LocalCommunicator>;

class CommunicatorNames {
 public:
  CommunicatorNames(Trace& trace, Catalogue& catalogue) : trace_(trace), catalogue_(catalogue) {}

  /// Also fills in the rank's neighbourhoods. A malformed definition is left out.
  LocalCommunicators add_process(const logs::Definitions& definitions, Rank& rank);

 private:
  using Origin = std::tuple<uint32_t, int64_t, uint32_t, uint32_t>;  // parent, tag, both groups

  std::optional<uint32_t> group_of(const logs::PackedRanks& packed);
  std::optional<LocalCommunicator> groups_of(const logs::Communicator& definition,
                                             const LocalCommunicator* parent);
  void add_neighbourhood(Rank& rank, const LocalCommunicator& communicator,
                         const logs::PackedRanks& packed) const;

  Trace& trace_;
  Catalogue& catalogue_;
  std::unordered_map<logs::PackedRanks, std::optional<uint32_t>> groups_;
  std::map<Origin, std::vector<CommId>> by_origin_;
};

}  // namespace rankscope
