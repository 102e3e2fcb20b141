// Gives files their absolute paths and numbers, and leaves out those that are not the user's.
// The thread is `Busy`.
#pragma once

#include "recorder/io/callers.hpp"
#include "recorder/io/io_log.hpp"

namespace rankscope::recorder::io {

void prepare_file_names();

enum class Links : uint8_t { keep, follow_in_folders };

/// `path` is relative to the descriptor `folder`, as for `openat`. MPI gets only numbers that exist already.
uint32_t file_at(int folder, const char* path, Party party, Links links);

enum class Opening : uint8_t { seen, unseen };

/// Asks the kernel; `no_file` unless it is a regular file.
uint32_t file_behind(int descriptor, Party party, Opening opening = Opening::seen);

}  // namespace rankscope::recorder::io
