// This process's log. After one failed write it takes no more, so that what it holds has no gap.
// On a network file system, where files are dear, the processes of a node all append to one.
#pragma once

#include "format/log.hpp"
#include "recorder/core/files.hpp"

namespace rankscope::recorder::log_file {

/// In bytes, so that probes can leave them out.
[[gnu::tls_model("initial-exec")]] inline thread_local int64_t written_by_this_thread = 0;

/// False, with errno set, if the log cannot be begun. `name` serves if it is the process's own.
bool create(const char* folder, const char* host, const char* name, uint64_t process);

const char* path();

/// Fills in the header's process and checksum. False if the chunk was not written.
bool append(format::ChunkHeader header, const uint8_t* payload);

/// The same for another file of this process, whose `end` it moves.
bool append_to(OwnFile& other, uint64_t& end, const format::ChunkHeader& header, const void* payload);

/// Of a log that is not shared.
uint64_t size();

/// As if a write had failed with that errno.
void give_up(int code);

void count_lost(uint64_t calls);

/// Has what is appended from now on reach the file's server within moments, and not only this host's memory.
void keep_synced();
/// Call when there is something new to sync, and when the stage changes.
void sync_soon();

// The rest rewrite the status, and are safe in a signal handler.

void note(format::Status::Flag flag);
void note_exit();
void note_slots(uint32_t in_file, uint32_t in_memory);
void note_abort(int code);
void note_stop(int signal);
void note_crash(int signal, uint64_t ticks, uint64_t module, uint64_t offset, bool stack_overflowed);

}  // namespace rankscope::recorder::log_file
