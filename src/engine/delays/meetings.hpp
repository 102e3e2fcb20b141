// When two threads were last in step: the end of the last wait between them, or of a collective or an
// MPI_Init that held them both. What each did since then explains why one came later.
#pragma once

#include "base/sharing.hpp"
#include "engine/time/timelines.hpp"

namespace rankscope {

class Meetings {
 public:
  explicit Meetings(const Timelines& timelines);

  /// For each wait of the timeline, its last meeting with the thread that it waited for.
  Column<Time> before_waits_of(uint32_t index) const;

 private:
  /// One timeline's waits, by the timeline that they waited for.
  struct ByCause {
    Column<uint32_t> causes;  ///< sorted
    Column<uint32_t> firsts;  ///< where those of each cause begin among `waits`; and their number
    Column<uint32_t> waits;   ///< empty if there is one cause
  };
  struct Partner;

  ByCause sort_by_cause(const Timeline& timeline) const;
  Partner partner_of(uint32_t index, uint32_t other) const;

  const Timelines& timelines_;
  Shared<ByCause> by_cause_;
  std::vector<Interval> in_init_;  ///< by rank
  std::vector<std::vector<int>> sorted_groups_;
};

}  // namespace rankscope
