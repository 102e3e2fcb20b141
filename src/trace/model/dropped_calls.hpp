// The calls that `record --max-size` dropped from the middle of a run, of which only totals are left.
#pragma once

#include "trace/model/timed_rows.hpp"

namespace rankscope::resources {

/// One thread's, at one site. Its interval is the gap in the thread's calls.
struct DroppedCalls {
  static constexpr uint16_t content = first_derived_content + 13;

  uint64_t count = 0;
  Time time = 0;
  SiteId site;
  uint32_t thread = 0;
};

/// A rank's calls on files or of threads at one site, in the whole run. For MPI-IO it has only the bytes. Its
/// interval is that of `Middle`.
struct WholeRunCalls {
  static constexpr uint16_t content = first_derived_content + 15;

  uint64_t count = 0;
  Time time = 0;
  int64_t bytes = 0;
  SiteId site;
  uint32_t unused = 0;
};

/// A rank's only row, whose interval is that in which some rank lacks detail.
struct Middle {
  static constexpr uint16_t content = first_derived_content + 14;

  uint8_t unused = 0;
};

/// The kind of `Unseen` that tells of them.
inline constexpr const char* unseen_middle = "middle";

}  // namespace rankscope::resources
