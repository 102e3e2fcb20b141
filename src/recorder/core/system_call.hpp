// System calls that go through no library, and the recorder's own `syscall`.
#pragma once

#include <unistd.h>

#if defined(__x86_64__) || defined(__aarch64__)
#define RANKSCOPE_WRAPS_SYSCALL
#endif

namespace rankscope::recorder {

using SystemCall = long(long number, ...);

#ifdef RANKSCOPE_WRAPS_SYSCALL
/// As the C library's `syscall`.
[[gnu::visibility("hidden")]] long system_call(long number, ...) __asm__("recorder_system_call");

/// Where `syscall` goes on to: at first `system_call`, since an allocator may need it before the next
/// definition is known, and the search would call that allocator.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): only declared here
[[gnu::visibility("hidden")]] extern SystemCall* next_syscall __asm__("recorder_next_syscall");

/// Where it goes instead for a futex.
[[gnu::visibility("hidden")]] long wrap_futex(long number, ...) __asm__("recorder_wrap_futex");
#else
inline constexpr SystemCall* system_call = syscall;
#endif

}  // namespace rankscope::recorder
