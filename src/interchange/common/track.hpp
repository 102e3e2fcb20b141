// One thread of a text trace, as the file gives it, and how that becomes properly nested calls.
#pragma once

#include "interchange/table/tally.hpp"
#include "trace/model/rank_builder.hpp"

namespace rankscope {

/// One end of a slice.
struct Mark {
  Time time = 0;
  SiteId site;       ///< none for an end
  uint32_t key = 0;  ///< an end closes the innermost slice that began with the same key
};

struct Track {
  std::string name;
  int rank = 0;
  bool is_device = false;
  bool may_overlap = false;  ///< so overlaps are not worth a warning

  // All in any order.
  Column<Mark> marks;
  Column<Call> slices;
  Column<Reading> readings;

  /// The threads of its rank that it became. Slices that overlap without nesting need more than one.
  size_t first_thread = 0, end_thread = 0;

  bool empty() const { return marks.empty() && slices.empty() && readings.empty(); }
  /// From its first time to its last; it may not be empty.
  Interval extent() const;
  void shift(Time by);
};

/// Moves the track's content to new threads of the rank. Slices that never end stay open until `last_seen`.
void build_threads(Track& track, RankBuilder& builder, Time last_seen, Tally& skipped, Tally& mended);

}  // namespace rankscope
