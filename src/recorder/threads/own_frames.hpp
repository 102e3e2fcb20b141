// The recorder stands between an OpenMP runtime and the bodies that it runs, and stacks must not show that.
#pragma once

#include <cstdint>
#include <span>

namespace rankscope::recorder::threads {

/// The only way in which the recorder calls a body.
void call_body(void (*body)(void*), void* data);

/// Of a stack that begins with the innermost frame, the part that shows the program's own work. It is empty
/// if the thread is in a recorded call or an OpenMP runtime, for that time is known exactly. A call of the
/// runtime that has no wrapper stays `with_runtime`: only its name tells whether OMPT has reported it.
std::span<uintptr_t> own_frames(std::span<uintptr_t> stack, bool with_runtime = false);

}  // namespace rankscope::recorder::threads
