// A large array of requests that a thread passes to MPI_Waitany and its like again and again. The pool keeps
// its requests between calls, and a copy of the handles, so a call pays for one comparison of memory and for
// the places that have changed.
#pragma once

#include <optional>

#include "recorder/mpi/requests.hpp"

namespace rankscope::recorder {

struct Thread;

/// Requests that one stream posted one after another.
struct RequestRange {
  format::RequestName first;
  uint64_t count = 0;
};

class Pool {
 public:
  /// Begins a call on these handles; `keep` or `dissolve` ends it. Null if a pool would not pay.
  static Pool* open(Thread& thread, const void* handles, size_t count);

  /// Takes a request out of whichever pool has it, unless that is in a call. Needs the table's lock.
  [[gnu::noinline]] static Request* give_up(Handle handle, const void* variable);

  /// By place; null where the handle is null or unknown.
  std::span<Request*> requests() const { return {members_.data(), count_}; }
  size_t active() const { return active_; }

  /// They hold all the active requests that are in the log, and maybe some that have completed.
  std::optional<std::span<const RequestRange>> ranges();

  /// How many active requests this chain of polls has named, and the places of all others; if that is known.
  struct Polled {
    size_t named;
    std::span<const uint32_t> others;
  };
  std::optional<Polled> polled_in(uint64_t chain) const;
  void note_all_polled(uint64_t chain);

  /// The call has completed the requests at these places, and no others.
  void keep(const void* handles, std::span<const int> completed);
  /// The call is left with `requests()`, as after `take_requests`.
  void dissolve();

 private:
  [[gnu::noinline]] bool follow(const void* handles, size_t count);
  bool resize(size_t count);
  size_t find_changes(const void* handles, size_t count);
  void adopt(size_t place, const void* variable, uint64_t call);
  Request* vacate(size_t place);
  void add_to_ranges(const Request& request);

  const void* address_ = nullptr;
  uint64_t last_call_ = 0;
  uint32_t calls_to_skip_ = 0;
  bool is_in_call_ = false;

  size_t count_ = 0, active_ = 0;
  Room<Request*> members_;
  Room<uint8_t> seen_;  ///< the handles at the last call; zero where the place must be looked up again
  Room<uint32_t> changed_;
  size_t displaced_ = 0;  ///< active requests that this call has not yet found again

  Room<RequestRange> ranges_;
  size_t range_count_ = 0;
  bool has_ranges_ = false;

  uint64_t chain_ = 0;
  size_t named_ = 0, unnamed_count_ = 0;
  Room<uint32_t> unnamed_;
};

/// A thread's, for the arrays that it used last.
struct Pools {
  std::array<Pool, 4> all;
};

}  // namespace rankscope::recorder
