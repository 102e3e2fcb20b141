// Who made a call on a file: the user, and on which line, or a library whose files are not the user's.
#pragma once

#include <cstdint>

namespace rankscope::recorder::io {

struct Caller {
  const char* function;  ///< a static name
  void* return_address;
};

enum class Party : uint8_t { user, mpi, recorder };

/// Null if no interpreter is loaded.
void* python_address();
void prepare_callers();

bool is_in_mpi_call();

/// The return address in the code that called the C++ or Fortran library, if one of them made the call.
void* user_address(const Caller& caller);

// For these two, the thread is `Busy`.
Party party_of(const Caller& caller);

/// Steps out of the C++ and Fortran libraries and, if it may take the interpreter's lock, out of Python.
uint32_t site_of(const Caller& caller, bool may_ask_python);

}  // namespace rankscope::recorder::io
