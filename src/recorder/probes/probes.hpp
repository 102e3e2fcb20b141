// What the rest of the recorder tells the probes.
#pragma once

#include <atomic>

#include "format/probe_plan.hpp"

namespace rankscope::recorder::probes {

/// Reads the plan, if there is one, and arms its probes. Call once, when the rank is known.
void start();

/// For the helper thread's every beat.
void keep_watch();
void drain();

/// Places the probes of libraries that have been opened, and takes up those of any that have been closed.
void follow_modules();
/// The same, after `dlclose`.
void after_unloading();

void begin_phase(const char* name);
void end_phase(const char* name);

/// Is any probe planned, or has a macro run? If not, the rest need not be called.
inline std::atomic<bool> are_in_use;

/// Around the recorder's own work for a call, which is no part of a hit. It began at the tick `since`.
void begin_recording(uint64_t since);
void end_recording();

bool wants_calls(format::ProbeKind kind);

/// Around a call that returns to the user's code at `return_address`. Gives the number of hits that began.
size_t begin_call(format::ProbeKind kind, const char* function, const void* return_address);
void end_call(size_t hits);

}  // namespace rankscope::recorder::probes
