#include "recorder/core/crash.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "recorder/core/clock.hpp"
#include "recorder/core/log_file.hpp"
#include "recorder/core/modules.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/ring.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {
namespace {

std::array<struct sigaction, NSIG> previous;

struct Registers {
  uintptr_t program_counter = 0, stack_pointer = 0;
};

Registers registers_of([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return {static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RIP]),
          static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RSP])};
#elif defined(__aarch64__)
  return {context.uc_mcontext.pc, context.uc_mcontext.sp};
#else
  return {};
#endif
}

/// Is there no room for even a signal's frame? The kernel tells, when it is given that place as a path.
bool is_stack_used_up(const Registers& registers) {
  constexpr uintptr_t smallest_frame = 512;
  const KeepErrno keep;
  return registers.stack_pointer != 0 &&
         syscall(SYS_faccessat, -1, registers.stack_pointer - smallest_frame, F_OK) != 0 && errno == EFAULT;
}

/// A ring outside the trace may never get there, and is of no more use once the log has it all.
void save_last_calls(bool is_certain_end) {
  if (ring::is_in_trace() || !flush_from_handler()) return;
  log_file::note(format::Status::flushed);
  if (is_certain_end) ring::remove();
}

void note(int signal, const Registers& registers, bool stack_overflowed, bool is_certain_end) {
  // Some runtimes take faults as a matter of course, so this must stay cheap.
  static std::atomic<uint64_t> last_noted;
  const uint64_t now = ticks();
  if (!is_recorded_process() || (!stack_overflowed && now - last_noted < ticks_in(100'000'000))) return;
  last_noted = now;
  const KeepErrno keep;
  const CodeAddress place = find_in_modules(registers.program_counter);
  log_file::note_crash(signal, now, place.module, place.offset, stack_overflowed);
  save_last_calls(is_certain_end);
}

void on_crash(int signal, siginfo_t* info, void* context) {
  // A program that saved this handler with signal() calls it with one argument, and the rest is junk.
  struct sigaction current{};
  sigaction(signal, nullptr, &current);
  const bool called_by_kernel = (current.sa_flags & SA_SIGINFO) != 0;
  struct sigaction next = previous[signal];
  if (called_by_kernel && context != nullptr) {
    const Registers registers = registers_of(*static_cast<ucontext_t*>(context));
    const bool overflowed = signal == SIGSEGV && is_stack_used_up(registers);
    if (overflowed && (next.sa_flags & SA_ONSTACK) == 0)
      next = {};  // the kernel could not have run that handler
    note(signal, registers, overflowed, next.sa_handler == SIG_DFL);
  }
  if (next.sa_handler == SIG_DFL) {
    sigaction(signal, &next, nullptr);
    raise(signal);  // arrives when this handler returns
  } else if ((next.sa_flags & SA_SIGINFO) != 0) {
    next.sa_sigaction(signal, info, context);
  } else {
    next.sa_handler(signal);
  }
}

void on_stop(int number) {
  if (is_recorded_process()) {
    log_file::note_stop(number);
    save_last_calls(true);
  }
  std::signal(number, SIG_DFL);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, number);
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  raise(number);
}

/// Without it, no handler can run once this thread's own stack is used up.
void add_signal_stack() {
  constexpr size_t size = size_t{1024} * 1024;  // MPI's and the compiler's handlers will run on it too
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0), 0,
           size};
  if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, nullptr);
}

}  // namespace

void watch_for_crashes() {
  static std::atomic<bool> watching;
  if (watching.exchange(true)) return;
  const KeepErrno keep;
  scan_modules();
  add_signal_stack();
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    previous[signal] = action;
    action.sa_sigaction = on_crash;
    action.sa_flags |= SA_SIGINFO | (signal == SIGSEGV ? SA_ONSTACK : 0);
    sigaction(signal, &action, nullptr);
  }
  // A program that handles one of these may go on, and the log is then kept fresh as ever.
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGXCPU}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_stop;
    action.sa_flags = SA_ONSTACK;
    sigaction(signal, &action, nullptr);
  }
}

void note_abort(int code) {
  const KeepErrno keep;
  log_file::note_abort(code);
  save_last_calls(true);
}

sighandler_t as_the_program_set(sighandler_t handler) { return handler == on_stop ? SIG_DFL : handler; }

}  // namespace rankscope::recorder
