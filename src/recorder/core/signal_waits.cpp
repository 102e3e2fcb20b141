// Wrappers of the calls by which a thread could find a signal of the recorder's that it had blocked.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <span>

#include "recorder/core/signals.hpp"
#include "recorder/core/wrap.hpp"

namespace rankscope::recorder {
namespace {

bool borrows_any() { return is_borrowed(SIGURG) || is_borrowed(SIGWINCH); }

void send_again(const siginfo_t& info) {
  // Only the main thread may give the process a signal in another's name.
  if (info.si_code == SI_TKILL || syscall(SYS_rt_sigqueueinfo, getpid(), info.si_signo, &info) != 0)
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), info.si_signo, &info);
}

/// Takes away the recorder's pending signals. True if one of the program's is pending, which it stays.
bool keep_only_programs(int signal) {
  const KeepErrno keep;
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  const timespec at_once{};
  std::array<siginfo_t, 2> programs{};  // the thread's and the process's
  size_t count = 0;
  for (siginfo_t info{};
       count < programs.size() && syscall(SYS_rt_sigtimedwait, &only, &info, &at_once, NSIG / 8) == signal;)
    if (!drop_if_own(info)) programs[count++] = info;
  for (const siginfo_t& info : std::span(programs).first(count)) send_again(info);
  return count > 0;
}

/// The recorder's signals arise only while the thread runs, so a wait that is repeated has not yet slept.
template <class Wait>
int wait_for_programs(siginfo_t* given, const Wait& wait) {
  if (!borrows_any()) return wait(given);
  siginfo_t info{};
  int signal = wait(&info);
  while (signal > 0 && drop_if_own(info)) signal = wait(&info);
  if (signal > 0 && given != nullptr) *given = info;
  return signal;
}

/// For a call that sleeps under `mask`, and that any handler would end with EINTR.
template <class Sleep>
int sleep_undisturbed(const sigset_t* mask, const Sleep& sleep) {
  if (mask == nullptr || !borrows_any()) return sleep(mask);
  sigset_t wider = *mask;
  for (const int signal : {SIGURG, SIGWINCH}) {
    if (!is_borrowed(signal) || sigismember(mask, signal) == 1) continue;
    if (program_handles(signal))
      keep_only_programs(signal);
    else
      sigaddset(&wider, signal);
  }
  return sleep(&wider);
}

}  // namespace

RANKSCOPE_WRAP(int, sigtimedwait, const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  return wait_for_programs(info, [&](siginfo_t* into) { return next(set, into, timeout); });
}

RANKSCOPE_WRAP(int, sigwaitinfo, const sigset_t* set, siginfo_t* info) {
  return wait_for_programs(info, [&](siginfo_t* into) { return next(set, into); });
}

RANKSCOPE_WRAP(int, sigwait, const sigset_t* set, int* found) {
  if (!borrows_any()) return next(set, found);
  int signal = 0;
  do signal = wrapper_of_sigwaitinfo::wrap_sigwaitinfo(set, nullptr);
  while (signal < 0 && errno == EINTR);
  if (signal < 0) return errno;
  *found = signal;
  return 0;
}

RANKSCOPE_WRAP(int, sigpending, sigset_t* set) {
  const int result = next(set);
  for (const int signal : {SIGURG, SIGWINCH})
    if (result == 0 && is_borrowed(signal) && sigismember(set, signal) == 1 && !keep_only_programs(signal))
      sigdelset(set, signal);
  return result;
}

#define SLEEPS(name, arguments, ...)                                                       \
  RANKSCOPE_WRAP(int, name, __VA_ARGS__) {                                                 \
    return sleep_undisturbed(given, [&](const sigset_t* mask) { return next arguments; }); \
  }
SLEEPS(sigsuspend, (mask), const sigset_t* given)
SLEEPS(ppoll, (files, count, timeout, mask), pollfd* files, nfds_t count, const timespec* timeout,
       const sigset_t* given)
SLEEPS(__ppoll_chk, (files, count, timeout, mask, room), pollfd* files, nfds_t count, const timespec* timeout,
       const sigset_t* given, size_t room)
SLEEPS(pselect, (count, in, out, other, timeout, mask), int count, fd_set* in, fd_set* out, fd_set* other,
       const timespec* timeout, const sigset_t* given)
SLEEPS(epoll_pwait, (file, events, count, timeout, mask), int file, epoll_event* events, int count,
       int timeout, const sigset_t* given)
SLEEPS(epoll_pwait2, (file, events, count, timeout, mask), int file, epoll_event* events, int count,
       const timespec* timeout, const sigset_t* given)

}  // namespace rankscope::recorder
