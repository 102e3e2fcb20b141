// The communicators, windows and files that the program holds, by handle. Each gets a number that is
// never used again, and its members go to the log once. Ranks agree on nothing: ingest finds out which
// numbers on different ranks mean the same communicator.
#pragma once

#include "recorder/mpi/library.hpp"

namespace rankscope::recorder {

struct Communicator {
  int64_t number = format::no_communicator;
  int rank = 0;
  int size = 0;
  int remote_size = 0;  ///< 0 unless it is an intercommunicator
  bool neighbours_known = false;
  int sources = 0;
  int destinations = 0;

  bool is_inter() const { return remote_size > 0; }
  int peers() const { return is_inter() ? remote_size : size; }
};

/// How a communicator came to be; all its members say the same.
struct Birth {
  int64_t parent = format::no_communicator;
  int64_t tag = 0;
  const char* function = "";
  Handle source = 0;  ///< the communicator that it was made from, if any
};

void define_world(int rank, int size);

/// The communicator, window or file that a call works on; numbered `no_communicator` if it has none.
Communicator communicator_of(const Invocation& call);

/// Asks MPI for the members.
[[gnu::noinline]] Communicator define_communicator(Handle comm, const Birth& birth);

/// The same members as `parent`. With a key of 0 it has no handle.
Communicator define_copy(uint64_t key, const Communicator& parent, const char* function);

Communicator find_communicator(uint64_t key);

/// Does nothing if another thread has meanwhile got the same handle for a new communicator.
void forget_communicator(uint64_t key, int64_t number);

/// With `sources` and `destinations` filled in, and the sources written to the log.
Communicator with_neighbours(Handle comm, Communicator about);

}  // namespace rankscope::recorder
