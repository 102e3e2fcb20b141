// The requests that the program holds, by handle.
//
// A handle does not name one request: MPIs give the same value to all that are complete at birth, and
// another thread may get a value again the moment it is freed. So a completion call takes its requests
// out of the table before it calls MPI, and puts back those that live on.
#pragma once

#include <span>

#include "format/records.hpp"
#include "recorder/mpi/library.hpp"

namespace rankscope::recorder {

/// A read of a file, recorded with the size that was asked for.
struct PendingRead {
  uint64_t begin = 0;
  int64_t bytes = 0;  ///< 0 if there is no such read
};

/// Corrects the size of the read if its status tells of less.
[[gnu::noinline]] void settle_read(PendingRead& read, const Status& status);

class Pool;

struct Request {
  uint64_t key = 0;
  const void* variable = nullptr;  ///< where MPI stored the handle; tells equal handles apart
  Request* older = nullptr;
  Request* newer = nullptr;

  format::Tuple operation;
  uint32_t operation_count = 0;  ///< two for MPI_Isendrecv, whose `operation` is the send
  format::RequestName name;      ///< of the first operation
  uint64_t poll_chain = 0;       ///< the last `Thread::poll_chain` that named it
  PendingRead file_read;
  bool is_persistent = false;
  bool active = false;
  bool cancel_asked = false;
  bool may_be_freed = false;  ///< by a call that never returned

  // While it is in a pool:
  bool joined_active = false;
  uint32_t place = 0;
  Pool* pool = nullptr;
  uint64_t displaced_in = 0;  ///< the call of a pool that last found another handle in its place
};

/// Enters the request that a call has just handed to the program. A persistent one has no name yet.
void keep_request(const Invocation& arguments, std::span<const format::Tuple> operations,
                  const format::RequestName* name);

/// Takes out the request of one handle. The caller holds the table's lock.
Request* take_request(const void* variable);

/// Takes out the request of each handle; null for a null or unknown handle.
void take_requests(const void* handles, std::span<Request*> taken);

/// Ends a `take_requests`. A request whose handle has become null is dropped, and the others are put back.
void return_requests(const void* handles, std::span<Request* const> taken);

/// Ends a `take_requests` whose handles are out of reach. Each stays until MPI hands its handle out again.
void return_in_doubt(std::span<Request* const> taken);

}  // namespace rankscope::recorder
