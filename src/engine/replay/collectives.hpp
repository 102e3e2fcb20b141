// Collectives as rounds of messages, by their usual algorithms.
#pragma once

#include <cstdint>
#include <string_view>

#include "format/collectives.hpp"

namespace rankscope::simulation {

using Operation = CollectiveOperation;

/// By the function's name. Constructors of communicators count as an allgather, and collective file access
/// and fences as a barrier.
Operation operation_of(std::string_view function);

/// What one member does in one round: it sends, and then it receives. Members count from 0.
struct Round {
  int to = -1, from = -1;
  double bytes = 0;      ///< of each message that it sends
  int messages = 1;      ///< that this one stands for, where a large group's rounds are merged
  bool reduces = false;  ///< it combines what it receives
};

/// A neighbourhood collective has no rounds here, since its partners are the trace's.
/// If member a has `to` = b in a round, then b has `from` = a in that round, and the other way round.
class Schedule {
 public:
  /// `sent` and `received` are the largest `Envelope::bytes` and `Envelope::received` of any member.
  Schedule(Operation operation, int members, int root, int64_t sent, int64_t received);

  /// At most 64.
  int rounds() const { return rounds_; }
  Round round(int member, int index) const;

 private:
  Round shifted(int member, int distance) const;
  Round in_tree(int member, int index) const;
  Round in_butterfly(int member, int index) const;
  Round pairwise(int member, int index) const;
  bool halves() const;

  Operation operation_;
  int members_, root_;
  int rounds_ = 0;
  double bytes_ = 0;  ///< of the whole buffer, with every member's block
};

}  // namespace rankscope::simulation
