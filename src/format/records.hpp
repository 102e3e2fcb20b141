// The records inside streams. docs/trace-format.md gives the fields of each.
#pragma once

#include <cstdint>

#include "format/operation.hpp"

namespace rankscope::format {

/// A definitions stream is a run of (type, length, fields). Fields may be added at the end of a record.
enum class Definition : uint8_t {
  process = 1,
  world = 2,
  module = 3,
  site = 4,
  communicator = 5,
  neighbours = 6,
  clock = 7,
  thread = 8,
  exit = 9,
  thread_exit = 10,
  frame = 11,
  name = 12,
  pause = 13,
  sampling = 14,
  binding = 15,
  groups = 16,
  communicator_name = 17,
  without_mpi = 20,
  holder = 21,
  cpu_time = 22,
  event_counter = 30,
  child_processes = 31,
  python_unread = 32,
  library = 40,
  joining = 41,
  unrecorded = 42,
};

/// What an `unrecorded` definition names.
enum class Unrecorded : uint8_t { unknown_function = 0, plug_in = 1 };

/// A member of another job is listed as this less its place in the communicator that the new one was made
/// from, where remote members follow local ones. It is -1 if it was not in that one either.
constexpr int first_inherited_member = -2;

/// How a communicator record gives its members.
enum class Members : uint8_t { as_parent = 0, listed = 1 };

/// A calls stream is a run of these, each followed by its fields.
enum class Record : uint8_t {
  enter = 1,
  leave = 2,
  operation = 3,
  status = 4,
  await = 5,
  complete = 6,
  cancelled = 7,
  release = 8,
  failed = 9,
  poll_run = 10,
  poll = 11,
  extension = 12,
  ready = 13,               ///< marks partitions of a request as ready
  await_again = 14,         ///< a run of polls awaits all that the last run did and is not yet complete
  first_cached_enter = 24,  ///< this plus a tuple's slot is `enter` with that tuple
};

/// The types of `Record::extension`.
enum class Extension : uint8_t {
  phase_begin = 1,
  phase_end = 2,
  skipped = 3,       ///< how many operations a pause left out on one channel, so that later ones still match
  without_core = 8,  ///< for how long the thread had no core since its last entry, exit or run of polls
  restart = 9,       ///< all that a reader needs to begin here; the next two follow it
  totals_so_far = 10,    ///< the calls of one site since the start of a limited log
  skipped_so_far = 11,   ///< likewise the operations on one channel
  skipped_if_gone = 12,  ///< what a request from before the restart turned out to add to a channel
};

/// A samples stream is a run of (record, time, subject, value).
enum class SampleRecord : uint8_t {
  sample = 1,
  reading = 2,
  lost = 3,
  event_step = 4,   ///< what an event counter has counted since its last step
  event_place = 5,  ///< the thread and the frame in which the step before it ended
  asleep = 8,       ///< this and the next are like a sample, but say only where the main thread was seen so
  faulting = 9,
  restart = 10,  ///< its subject is the time in ticks
};

enum class Counter : uint8_t {
  descheduled_ns = 1,
  minor_faults = 2,
  major_faults = 3,
  resident = 4,
  storage_read = 5,
  storage_written = 6,
  voluntary_switches = 7,
  involuntary_switches = 8,
  user_us = 9,
  system_us = 10,
  system_minor_faults = 11,  ///< this and the rest are those of which the stream of faults has no record
  system_major_faults = 12,
  lost_minor_faults = 13,
  lost_major_faults = 14,
};

/// A call site with the arguments of one operation. Programs repeat these, so streams refer back to them.
struct Tuple {
  int64_t site = 0;
  int64_t operation = 0;
  int64_t communicator = no_communicator;
  int64_t peer = no_peer;
  int64_t tag = 0;
  int64_t bytes = 0;
  int64_t received = 0;  ///< by a collective or a one-sided or file access; `bytes` is then what it sends

  bool operator==(const Tuple&) const = default;
  OpKind kind() const { return static_cast<OpKind>(operation & kind_mask); }
};

/// A request: the stream that posted it, and how many requests that stream had posted before.
struct RequestName {
  uint32_t stream = 0;
  uint64_t number = 0;
};

}  // namespace rankscope::format
