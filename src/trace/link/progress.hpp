// Many MPIs serve a one-sided call only while its target is in MPI too. Others need no help from the target,
// and there a call that spans the target's return to MPI does so by chance. The trace itself tells which it
// is.
#pragma once

#include <unordered_map>

#include "trace/model/epochs.hpp"

namespace rankscope {

class TargetProgress {
 public:
  /// For the calls of rank `number`.
  TargetProgress(const Trace& trace, int number, const Epochs& epochs);

  /// The target's entry into MPI that the call was waiting for, if any.
  std::optional<Release> return_of_target(const EpochCall& step) const;

 private:
  const Trace& trace_;
  int number_;
  /// By site and target: how long nine in ten of the calls took that did without the target.
  std::unordered_map<uint64_t, Time> unaided_;
};

}  // namespace rankscope
