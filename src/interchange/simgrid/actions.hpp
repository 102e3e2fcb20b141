// A rank's calls as the actions of SimGrid's replay, which knows one communicator and one thread a rank.
#pragma once

#include "interchange/table/tally.hpp"
#include "trace/model/collective_sequence.hpp"
#include "trace/model/selection.hpp"

namespace rankscope::simgrid {

/// What all members of one collective must agree on.
struct Collective {
  bool is_kept = true;
  int root = 0;                    ///< among the members
  int64_t sent = 0, received = 0;  ///< the largest of any member
};

/// The part of a trace that is written.
class Part {
 public:
  Part(const Trace& whole, const Selection& chosen);

  /// Is it selected, and on its rank's main thread?
  bool has(OpRef op) const;
  /// The selected ranks are numbered from 0.
  int number_of(int rank) const { return numbers_[rank]; }

  const Trace& trace;
  const Selection& selection;
  Time start = INT64_MAX;  ///< the earliest exit of MPI_Init
  std::vector<CollectiveSequence> sequences;
  std::vector<std::vector<Collective>> collectives;  ///< by communicator and instance

 private:
  Collective agree(const CollectiveSequence& sequence, size_t instance) const;

  std::vector<int> numbers_;
};

/// What the format cannot hold.
struct Losses {
  Tally left_out, changed;
};

/// The text of the rank's file. A flop stands for a nanosecond.
std::string actions_of(const Part& part, int rank, Losses& losses);

}  // namespace rankscope::simgrid
