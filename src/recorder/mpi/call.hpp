// A call that is being recorded, and the steps that its behaviours share.
#pragma once

#include <span>

#include "recorder/core/thread.hpp"
#include "recorder/mpi/communicators.hpp"

namespace rankscope::recorder {

using format::Record;
using format::Tuple;

/// The parameters that describe what is sent, or what is received.
struct Side {
  Role buffer, count, counts, type, types;
};
constexpr Side sending{Role::send_buffer, Role::send_count, Role::send_counts, Role::send_type,
                       Role::send_types};
constexpr Side receiving{Role::receive_buffer, Role::receive_count, Role::receive_counts, Role::receive_type,
                         Role::receive_types};

/// A receive or probe with the real source, tag and size.
inline Tuple as_received(Tuple posted, const Status& status) {
  if (posted.peer == format::null_process) return posted;
  if (posted.peer == format::any_source) posted.peer = neutral_rank(source_of(status));
  if (posted.tag == format::any_tag) posted.tag = neutral_tag(tag_of(status));
  posted.bytes = received_bytes(status);
  return posted;
}

inline bool is_wildcard(const Tuple& posted) {
  return posted.peer == format::any_source || posted.tag == format::any_tag;
}

inline bool differs(const Tuple& posted, const Status& status) {
  return posted.peer != format::null_process &&
         (is_wildcard(posted) || posted.bytes != received_bytes(status));
}

struct Call {
  Invocation& arguments;
  Thread& thread;
  uint32_t site;
  uint64_t entered;

  CallLog& log() const { return thread.log; }

  Tuple tuple(OpKind kind, const Communicator& communicator, int64_t flags = 0) const {
    if (arguments.has(Role::request)) flags |= format::nonblocking;
    return {
        .site = site, .operation = static_cast<int64_t>(kind) | flags, .communicator = communicator.number};
  }

  /// Count times type. A function with a type but no count moves one element.
  int64_t bytes(const Side& side) const {
    if (!arguments.has(side.type)) return 0;
    const int64_t count = arguments.has(side.count) ? arguments.integer(side.count) : 1;
    return bytes_of(count, handle_of(arguments, side.type));
  }

  /// Writes and publishes the call's entry.
  void enter() const {
    log().enter({.site = site}, entered);
    log().stream().settle();
  }

  /// Passes on a poll, whose entry is written only if it succeeds.
  int forward_poll() const {
    thread.sealed = thread.polling = true;
    const int code = arguments.forward();
    thread.polling = false;
    return code;
  }

  /// Records a poll for `awaited`, an operation that it does if it succeeds. One of no kind is left out.
  int poll_for(const Tuple& awaited) const;

  bool found_nothing(int code) const { return code == mpi_success && *arguments.get<int*>(Role::flag) == 0; }

  /// Makes MPI fill in a status even if the program ignores it.
  const Status* ensure_status(Status& spare) const {
    if (arguments.get<Word>(Role::status) == mpi.ignored_status) arguments.set(Role::status, &spare);
    return arguments.get<Status*>(Role::status);
  }

  /// Adds to the last operation what was really received, if that differs from what was asked for.
  void add_status(const Tuple& posted, const Status& status,
                  const format::RequestName* request = nullptr) const {
    if (!differs(posted, status)) return;
    const Tuple received = as_received(posted, status);
    if (log().mode == CallLog::Mode::writing) {
      log().add(Record::status, received);
      if (is_wildcard(posted)) log().recount(received, 1, request);
    } else if (is_wildcard(posted)) {
      log().count_skipped(received, 1);
    }
  }

  /// Records a whole call that does these operations: at once, by a request, or at each MPI_Start.
  int perform(std::span<const Tuple> operations) const;
  int perform(const Tuple& operation) const { return perform({&operation, 1}); }
};

}  // namespace rankscope::recorder
