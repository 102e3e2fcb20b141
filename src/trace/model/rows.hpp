// The rows of a rank's columns. They are plain values; packed.hpp stores the most numerous kinds.
#pragma once

#include <algorithm>

#include "base/id.hpp"
#include "base/quantity.hpp"
#include "format/operation.hpp"
#include "trace/model/wait_kinds.hpp"

namespace rankscope {

// Rows of the whole trace.
using FunctionId = Id<struct FunctionTag>;
using LocationId = Id<struct LocationTag>;
using SiteId = Id<struct SiteTag>;
using CommId = Id<struct CommTag>;
using FrameId = Id<struct FrameTag>;
using MetricId = Id<struct MetricTag>;
using PhaseId = Id<struct PhaseTag>;
using ThreadId = Id<struct ThreadTag>;
// Rows of one rank.
using CallId = Id<struct CallTag>;
using OpId = Id<struct OpTag>;
using EnvelopeId = Id<struct EnvelopeTag>;

struct Interval {
  Time begin = 0;
  Time end = 0;

  bool operator==(const Interval&) const = default;
  Time length() const { return std::max<Time>(0, end - begin); }
  Interval within(Interval other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
};

/// One visit to an MPI function or a region. A thread's calls are in the order of entry, and nest properly.
struct Call {
  static constexpr uint16_t open = 1;        ///< never left; `leave` is when the rank was last seen
  static constexpr uint16_t folded = 2;      ///< stands for many failed polls; see `Fold`
  static constexpr uint16_t failed = 4;      ///< returned an error
  static constexpr uint16_t within_mpi = 8;  ///< made within a call of MPI or of a GPU's runtime
  static constexpr uint16_t summed = 16;  ///< many short ones, as long as all of them together; see `Repeat`

  Time enter = 0;
  Time leave = 0;
  SiteId site;
  uint16_t depth = 0;
  uint16_t flags = 0;
  CallId id;

  bool is(uint16_t flag) const { return (flags & flag) != 0; }
  void operator&() const = delete;  ///< a row is a copy; use `id`
};

/// The failed polls of one site within a run of polls. A run's rows share out its time, one after another.
struct Fold {
  CallId call;
  CallId run;  ///< the run's first row
  uint64_t count = 0;
  Time busy = 0;  ///< spent polling; the rest of the row is computation
};

/// How many calls a summed row stands for.
struct Repeat {
  CallId call;
  uint64_t count = 0;
};

// Peers that are no rank of this job, beside format::no_peer, any_source and null_process.
constexpr int32_t outside_job = -5;

/// The arguments of an operation. For a receive that completed they are those of the message that came.
struct Envelope {
  static constexpr uint16_t nonblocking = 1;
  static constexpr uint16_t synchronous = 2;
  static constexpr uint16_t buffered = 4;
  static constexpr uint16_t posted_any_source = 8;
  static constexpr uint16_t posted_any_tag = 16;
  static constexpr uint16_t no_effect = 32;   ///< cancelled, failed, or a probe that found nothing
  static constexpr uint16_t released = 64;    ///< freed before it completed
  static constexpr uint16_t ambiguous = 128;  ///< threads raced, so its partner may be a neighbour's
  static constexpr uint16_t partitioned = format::partitioned;  ///< a number, and no single flag

  int64_t bytes = 0;
  int64_t received = 0;  ///< by a collective or an access; `bytes` is then what it sends
  CommId communicator;
  int32_t peer = format::no_peer;  ///< a world rank: the partner, the target or the root
  int32_t tag = 0;                 ///< for a file access: 1 + its index in `Trace::files`, or 0
  OpKind kind = OpKind::none;
  uint8_t unused = 0;
  uint16_t flags = 0;

  bool operator==(const Envelope&) const = default;
  bool is(uint16_t flag) const { return (flags & flag) != 0; }
  /// Does it move a message to or from a rank of this job?
  bool is_message() const {
    return (kind == OpKind::send || kind == OpKind::receive) && peer >= 0 && !is(no_effect);
  }
  /// Is it a put, a get or an atomic operation that moves data within this job?
  bool is_transfer() const {
    return kind == OpKind::remote_access && peer >= 0 && bytes + received > 0 && !is(no_effect);
  }
};
static_assert(sizeof(Envelope) == 32);

/// One send, receive, probe, collective or access. A thread's operations are in the order of posting.
struct Op {
  CallId post;
  CallId done;  ///< the call that completed it: `post` if it is blocking, none if no call did
  EnvelopeId envelope;
  /// A message's, probe's or epoch's partner among the peer's ops; a collective's row in `Rank::collectives`.
  OpId link;
  OpId id;

  void operator&() const = delete;  ///< a row is a copy; use `id`
};

/// Operations that an open call, or some runs of failed polls, were waiting for: `op`, and the non-blocking
/// ones among the `count` - 1 that follow it. A run counts only for those that are not yet complete.
struct Await {
  CallId call;  ///< of a run, its first row
  OpId op;
  uint32_t count = 1;
  CallId until;  ///< if the runs that follow on its thread await them too: the first row of the last
};

/// The last call that marked partitions of a send as ready.
struct Readiness {
  OpId op;
  CallId call;
};

/// The entry or the exit of a call.
struct Release {
  int32_t rank = -1;
  CallId call;
  bool at_exit = false;
};

/// `call` could not end before `release`. If it is the first row of a run of polls, the run polled for that.
struct Dependency {
  CallId call;
  WaitKind kind{};
  Release release;
};

struct OpRef {
  int32_t rank = -1;
  OpId op;

  bool exists() const { return rank >= 0; }
};

/// A rank's part in one collective.
struct Participation {
  OpId op;
  uint32_t instance = 0;  ///< how many collectives came before it on its communicator
  OpRef blocker;          ///< the last to enter of those that it must wait for, once all of them have,
  ///< and before it left
};

/// One reading of a counter.
struct Reading {
  Time time = 0;
  double value = 0;
  MetricId metric;
  uint32_t thread = 0;
  FrameId frame;  ///< of a sampled metric: the code that the step counts for; none within a recorded call
};

/// An arrow that is no MPI message, such as from a kernel's launch to the kernel.
struct Flow {
  CallId from;
  int32_t to_rank = 0;
  CallId to;
};

/// Where a thread was running at one moment. It stands for `Trace::sample_period` of CPU time.
struct Sample {
  Time time = 0;
  FrameId frame;        ///< the innermost
  uint32_t thread = 0;  ///< past the rank's `threads` for one that made no MPI call
};

/// One visit of a rank to a phase that the program marked.
struct PhaseVisit {
  Interval interval;
  PhaseId phase;
  uint32_t thread = 0;
};

}  // namespace rankscope
