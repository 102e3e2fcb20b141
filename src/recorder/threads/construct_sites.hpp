// From addresses to sites, in one table for all threads. It is read without a lock, and filled without
// `malloc`.
#pragma once

#include "format/thread_records.hpp"

namespace rankscope::recorder::threads {

/// `address` is a return address, or one past the start of an outlined body. It may be null.
uint32_t site_of(ThreadFunction function, void* address);

/// The same, but if the Python interpreter made the call, the site is the line that it was running.
uint32_t site_in_script(ThreadFunction function, void* address);

/// Who calls a function of pthreads.
enum class Caller : uint8_t {
  user,
  language,  ///< the library of C++ or Fortran, on behalf of its own caller
  openmp,
  mpi,
  other,  ///< the allocator, the unwinder or the recorder
};
Caller caller_at(void* return_address);

}  // namespace rankscope::recorder::threads
