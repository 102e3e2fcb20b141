#include "recorder/core/crash.hpp"

#include <ucontext.h>

#include <csignal>

#include "recorder/core/clock.hpp"
#include "recorder/core/log_file.hpp"
#include "recorder/core/modules.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {
namespace {

std::array<struct sigaction, NSIG> previous;

uintptr_t program_counter([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return context.uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  return context.uc_mcontext.pc;
#else
  return 0;
#endif
}

void note(int signal, const ucontext_t& context) {
  // Some runtimes take faults as a matter of course, so this must stay cheap.
  static std::atomic<uint64_t> last_noted;
  const uint64_t now = ticks();
  if (!is_recording() || now - last_noted < ticks_in(100'000'000)) return;
  last_noted = now;
  const KeepErrno keep;
  const CodeAddress place = find_in_modules(program_counter(context));
  log_file::note_crash(signal, now, place.module, place.offset);
}

void on_crash(int signal, siginfo_t* info, void* context) {
  // A program that saved this handler with signal() calls it with one argument, and the rest is junk.
  struct sigaction current{};
  sigaction(signal, nullptr, &current);
  const bool called_by_kernel = (current.sa_flags & SA_SIGINFO) != 0;
  if (called_by_kernel && context != nullptr) note(signal, *static_cast<ucontext_t*>(context));
  const struct sigaction& next = previous[signal];
  if (next.sa_handler == SIG_DFL) {
    sigaction(signal, &next, nullptr);
    raise(signal);  // arrives when this handler returns
  } else if ((next.sa_flags & SA_SIGINFO) != 0) {
    next.sa_sigaction(signal, info, context);
  } else {
    next.sa_handler(signal);
  }
}

}  // namespace

void watch_for_crashes() {
  static std::atomic<bool> watching;
  if (watching.exchange(true)) return;
  const KeepErrno keep;
  scan_modules();
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    previous[signal] = action;
    action.sa_sigaction = on_crash;
    action.sa_flags |= SA_SIGINFO;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace rankscope::recorder
