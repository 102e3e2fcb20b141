// When two threads were last in step: the end of the last wait between them, or of a collective that held
// them both. What each did since then explains why one came later.
#pragma once

#include <unordered_map>

#include "engine/time/timelines.hpp"

namespace rankscope {

class Meetings {
 public:
  explicit Meetings(const Timelines& timelines);

  /// For each wait of the timeline, its last meeting with the thread that it waited for.
  Column<Time> before_waits_of(uint32_t index) const;

 private:
  const Timelines& timelines_;
  std::vector<std::unordered_map<uint32_t, Column<Time>>>
      wait_ends_;  ///< by timeline, and the timeline waited for
  std::vector<std::vector<int>> sorted_groups_;
};

}  // namespace rankscope
