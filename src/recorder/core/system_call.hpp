// A system call that goes through no library, and so not through the recorder's own wrapper of `syscall`.
#pragma once

#include <unistd.h>

#include <array>
#include <cerrno>

#if defined(__x86_64__) || defined(__aarch64__)
#define RANKSCOPE_WRAPS_SYSCALL
#endif

namespace rankscope::recorder {

/// Gives its result as `syscall` does.
inline long system_call(long number, const std::array<long, 6>& words) {
#if defined(__x86_64__)
  long result = number;
  __asm__ volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
                   : "+a"(result)
                   : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(words[3]), "r"(words[4]), "r"(words[5])
                   : "rcx", "r8", "r9", "r10", "r11", "memory");
#elif defined(__aarch64__)
  long result = 0;
  __asm__ volatile(
      "mov x8, %1; ldp x0, x1, [%2]; ldp x2, x3, [%2, 16]; ldp x4, x5, [%2, 32]; svc 0; mov %0, x0"
      : "=r"(result)
      : "r"(number), "r"(words.data())
      : "x0", "x1", "x2", "x3", "x4", "x5", "x8", "memory");
#else
  long result = syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  if (result == -1) result = -errno;
#endif
  constexpr long highest_error = 4095;
  if (result >= 0 || result < -highest_error) return result;
  errno = static_cast<int>(-result);
  return -1;
}

}  // namespace rankscope::recorder
