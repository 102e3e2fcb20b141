// The ring file: slots of memory that outlive a SIGKILL because they are mapped from a file.
#pragma once

#include "format/log.hpp"

namespace rankscope::recorder::ring {

/// Puts the ring beside the log, or on this node if the trace is on a network file system.
void create(const char* trace_folder, const char* name);

/// "" if there is no ring file.
const char* path();

/// A new slot, in plain memory if the file has no room; null if there is no memory either.
format::SlotHeader* add_slot();

/// Deletes the file. Its slots stay usable.
void remove();

}  // namespace rankscope::recorder::ring
