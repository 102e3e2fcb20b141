// The operations of NCCL and gloo. Profilers say less of them than of MPI's, and each rank's profile has its
// own beginning and end; so only those are kept whose partners are beyond doubt, and the rest are `unseen`.
#pragma once

#include "format/collectives.hpp"
#include "interchange/common/draft.hpp"

namespace rankscope {

struct ProcessGroup {
  std::string library, name;
  std::vector<int> members;  ///< ranks of the trace, or `outside_job`
  bool is_assumed = false;   ///< the trace names no group, so it holds only if the times fit

  auto operator<=>(const ProcessGroup&) const = default;
};

struct LibraryOp {
  int rank = 0;
  CallId post, done;
  CallId transfer;    ///< the kernel, or the call on gloo's thread
  int64_t step = -1;  ///< in which it was launched
  std::optional<CollectiveOperation> operation;
  Envelope envelope;  ///< with its sizes; of a message also its kind and peer
};

class ProcessGroups {
 public:
  /// Gives the list to which the group's operations are to be added.
  std::vector<LibraryOp>& ops_of(const ProcessGroup& group) { return groups_[group]; }
  /// For an operation whose group is not known.
  void add_stray(const LibraryOp& op) { strays_.push_back(op); }

  /// After `Draft::build_calls`.
  void add_to(Draft& draft);

 private:
  std::map<ProcessGroup, std::vector<LibraryOp>> groups_;
  std::vector<LibraryOp> strays_;
};

}  // namespace rankscope
