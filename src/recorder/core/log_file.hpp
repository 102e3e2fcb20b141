// This process's log. After one failed write it takes no more, so that what it holds has no gap.
#pragma once

#include "format/log.hpp"

namespace rankscope::recorder::log_file {

/// In bytes, so that probes can leave them out.
[[gnu::tls_model("initial-exec")]] inline thread_local int64_t written_by_this_thread = 0;

/// False, with errno set, if the log cannot be begun.
bool create(const char* folder, const char* name, uint64_t process);

/// Fills in the header's process and checksum. False if the chunk was not written.
bool append(format::ChunkHeader header, const uint8_t* payload);

void count_lost(uint64_t calls);

/// Safe in a signal handler.
void note_crash(int signal, uint64_t ticks, uint64_t module, uint64_t offset);

}  // namespace rankscope::recorder::log_file
