// libdw asks every server in DEBUGINFOD_URLS for the debug files that it lacks, which tells them what the
// user runs, and waits for them. That variable is its only switch.
#pragma once

namespace rankscope {

/// Takes the variable out of the environment. Call it before any thread starts.
void forbid_debug_servers();

/// Puts it back.
void allow_debug_servers();

}  // namespace rankscope
