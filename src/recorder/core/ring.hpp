// The ring file: slots of memory that outlive a SIGKILL because they are mapped from a file.
#pragma once

#include "format/log.hpp"

namespace rankscope::recorder::ring {

/// Puts the ring beside the log, or on this node if the trace is on a network file system.
void create(const char* trace_folder, const char* name);

/// Readies a ring that is not beside its log for a keeper, before it has slots. False if it needs or can have
/// none.
bool lock_and_label(const char* log);

/// "" if there is no ring file.
const char* path();

/// A new slot, in plain memory if the file has no room; null if there is no memory either.
format::SlotHeader* add_slot();

uint32_t slots_in_file();
uint32_t slots_in_memory();

/// Would a kill leave all the slots in the trace's folder?
bool is_in_trace();

/// Deletes the file. Its slots stay usable. Safe in a signal handler.
void remove();

}  // namespace rankscope::recorder::ring
