// Writes the calling thread's calls on files, of any layer. All of it keeps errno, and does nothing while
// I/O is not recorded.
#pragma once

#include "format/io_records.hpp"

namespace rankscope::recorder::io {

using format::IoAction;
using format::IoLayer;

constexpr uint32_t no_file = 0;

/// An `mpiio` call is tied to its MPI call by time: give it that call's `site`, and its `entered` as `begin`.
struct FileCall {
  IoLayer layer = IoLayer::posix;
  IoAction action = IoAction::other;
  uint8_t flags = 0;  ///< of `format::io_flag`; `unfinished`, and `in_mpi` for `mpiio`, are added here
  uint32_t site = 0;
  uint32_t file = no_file;
  int64_t offset = -1;  ///< -1 if unknown
  int64_t bytes = 0;
  uint64_t begin = 0;  ///< in ticks
  uint64_t end = 0;
};

/// The number of a file, which need not exist yet; `path` may be relative. What the MPI library does to a
/// file is recorded only once it is named, so name it before MPI opens it. Works in a pause too.
uint32_t name_file(const char* path);

/// Optional. Shows the call as unfinished until the next `write_call` of its layer, should the process be
/// killed or hang. Calls of other layers may come between.
[[gnu::noinline]] void begin_call(const FileCall& call);

[[gnu::noinline]] void write_call(const FileCall& call);

/// For a read or write that cannot be recorded, because its signal handler has interrupted the recorder.
void count_interrupting_call();

/// For an MPI-IO read, on any thread, that got less than it asked for after its call had returned.
void correct_bytes(uint64_t begin, int64_t bytes);

}  // namespace rankscope::recorder::io
