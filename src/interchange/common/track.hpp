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
  Column<Call> slices;  ///< one that has an `id` is found again by `Draft::placed`
  Column<Reading> readings;

  /// The threads of its rank that it became. Slices that overlap without nesting need more than one.
  size_t first_thread = 0, end_thread = 0;

  bool empty() const { return marks.empty() && slices.empty() && readings.empty(); }
  /// From its first time to its last; it may not be empty.
  Interval extent() const;
  void shift(Time by);
};

/// The order in which slices nest.
void sort_slices(Column<Call>& slices);

struct ThreadsToBuild {
  RankBuilder& builder;
  Time last_seen = 0;  ///< until which slices that never end stay open
  /// If `idle` exists, a call of it comes before each outermost slice of a stream, the first from
  /// `first_seen`.
  SiteId idle;
  Time first_seen = 0;
  std::span<CallId> placed;  ///< gets the call of each slice that has an id
};

/// Moves the track's content to new threads of the rank.
void build_threads(Track& track, const ThreadsToBuild& into, Tally& skipped, Tally& mended);

}  // namespace rankscope
