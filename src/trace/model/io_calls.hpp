// A rank's calls on files.
#pragma once

#include "trace/model/timed_rows.hpp"

namespace rankscope::resources {

enum class IoLayer : uint8_t { posix, stdio, mpiio };
/// All but `read` and `write` are metadata.
enum class IoAction : uint8_t { read, write, open, close, seek, sync, other };

/// One call, or several at one site on one file that were folded. Rows of one thread overlap only where one
/// is made under MPI-IO, or where folded rows interleave.
struct IoCall {
  static constexpr uint16_t content = first_derived_content + 1;

  static constexpr uint16_t failed = 1;
  static constexpr uint16_t unfinished = 2;  ///< the rank was last seen in it
  static constexpr uint16_t collective = 4;  ///< of MPI-IO
  static constexpr uint16_t scattered = 8;   ///< of MPI-IO, through a view with holes
  /// Folded calls that took turns in the file with other sites': together they leave no gap.
  static constexpr uint16_t interleaved = 16;

  int64_t offset = -1;  ///< in bytes from the file's start, of the first call; -1 if unknown
  int64_t bytes = 0;    ///< that all of the calls moved
  int64_t count = 1;    ///< folded calls follow each other in the file
  Time busy = 0;        ///< the time within the calls; less than the interval if they are folded
  SiteId site;          ///< the function, and the user's line
  uint32_t file = 0;    ///< in `Trace::files`
  CallId mpi_call;      ///< of the `mpiio` layer, the call itself; of the others, the MPI call above, if any
  uint32_t thread = 0;
  IoLayer layer = IoLayer::posix;
  IoAction action = IoAction::other;
  uint16_t flags = 0;
  uint32_t unused = 0;

  bool is(uint16_t flag) const { return (flags & flag) != 0; }
  /// Such a call is a part of its parent, and adding the two would count it twice.
  bool is_child() const { return layer != IoLayer::mpiio && mpi_call.exists(); }
};
static_assert(sizeof(IoCall) == 56);

using IoCalls = TimedRows<IoCall>;

}  // namespace rankscope::resources
