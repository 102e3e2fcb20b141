// Gives files their absolute paths and numbers, and leaves out those that are not the user's.
// The thread is `Busy`.
#pragma once

#include "recorder/io/callers.hpp"
#include "recorder/io/io_log.hpp"

namespace rankscope::recorder::io {

void prepare_file_names();

/// `path` is relative to the descriptor `folder`, as for `openat`. MPI gets only numbers that exist already.
uint32_t file_at(int folder, const char* path, Party party);

/// The name of a file that is about to be opened, with no link followed.
struct GivenName {
  uint32_t file = no_file;
  int folder = 0;
  const char* path = nullptr;
  uint64_t folder_hash = 0;
};
GivenName name_to_open(int folder, const char* path, Party party);

/// As `file_behind`, once it is open.
uint32_t file_opened_as(const GivenName& name, int descriptor, Party party);

enum class Opening : uint8_t { seen, unseen };

/// Asks the kernel; `no_file` unless it is a regular file.
uint32_t file_behind(int descriptor, Party party, Opening opening = Opening::seen);

}  // namespace rankscope::recorder::io
