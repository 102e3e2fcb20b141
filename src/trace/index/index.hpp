// The index: a linked trace in one file that maps straight into memory. It is only ever a cache.
#pragma once

#include <functional>

#include "base/files.hpp"
#include "trace/model/trace.hpp"

namespace rankscope {

struct IndexedSource {
  Path path;                ///< what the user named
  std::vector<Path> files;  ///< that the trace is read from
  std::string variant;      ///< any option that changes what is read
  Path own_place;           ///< where the index belongs; if empty or not writable, the user's cache serves
};

/// The trace from a valid index; otherwise from `read`, and the index is then written if that is possible.
/// Under rankscope-mpi, `read` need only finish each member's own share of the ranks.
Trace through_index(const IndexedSource& source, const std::function<Trace()>& read);

}  // namespace rankscope
