// `syscall` may be asked for vfork, clone or rt_sigreturn, which return twice or on another stack. So its
// wrapper must leave the stack and the arguments as they are, which only assembly can promise.
#include "recorder/core/system_call.hpp"

#ifdef RANKSCOPE_WRAPS_SYSCALL
#include <dlfcn.h>
#include <sys/syscall.h>

#include "recorder/core/loader.hpp"
#include "recorder/core/support.hpp"

#define RANKSCOPE_FUNCTION(name, binding, body)                                                            \
  __asm__(".pushsection .text; .p2align 4; .globl " name "; " binding "; .type " name ", %function; " name \
          ": .cfi_startproc; " body "; .cfi_endproc; .size " name ", .-" name "; .popsection")

#ifdef __x86_64__
static_assert(SYS_futex == 202);
RANKSCOPE_FUNCTION("syscall", "",
                   "endbr64; cmp $202, %rdi; je recorder_wrap_futex; jmp *recorder_next_syscall(%rip)");
RANKSCOPE_FUNCTION("recorder_system_call", ".hidden recorder_system_call",
                   "endbr64; mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx; mov %r8, %r10;"
                   "mov %r9, %r8; mov 8(%rsp), %r9; syscall;"
                   "mov %rax, %rdi; cmp $-4095, %rax; jae recorder_fail_system_call; ret");
#else
static_assert(SYS_futex == 98);
// "hint 34" marks the target of an indirect branch.
RANKSCOPE_FUNCTION("syscall", "",
                   "hint 34; cmp x0, 98; b.ne 1f; b recorder_wrap_futex;"
                   "1: adrp x16, recorder_next_syscall; ldr x16, [x16, :lo12:recorder_next_syscall]; br x16");
RANKSCOPE_FUNCTION(
    "recorder_system_call", ".hidden recorder_system_call",
    "hint 34; mov w8, w0; mov x0, x1; mov x1, x2; mov x2, x3; mov x3, x4; mov x4, x5; mov x5, x6;"
    "svc 0; cmn x0, 4095; b.cs 1f; ret; 1: b recorder_fail_system_call");
#endif

namespace rankscope::recorder {

constinit SystemCall* next_syscall = system_call;

long fail_system_call(long result) __asm__("recorder_fail_system_call");
long fail_system_call(long result) {
  errno = static_cast<int>(-result);
  return -1;
}

namespace {

[[gnu::constructor]] void find_next_syscall() {
  const KeepErrno keep;
  if (void* found = system_dlsym(RTLD_NEXT, "syscall"))
    __atomic_store_n(&next_syscall, reinterpret_cast<SystemCall*>(found), __ATOMIC_RELAXED);
}

}  // namespace
}  // namespace rankscope::recorder
#endif
