#include "recorder/core/signals.hpp"

#include <ucontext.h>
#include <unistd.h>

#include <array>

#include "recorder/core/crash.hpp"
#include "recorder/core/wrap.hpp"

namespace rankscope::recorder {
namespace {

using Action = struct sigaction;

struct Loan {
  std::atomic<const SignalUser*> user;
  pid_t process;
  /// What the program believes to be in force. Each change takes the next slot, so that handlers need no
  /// lock.
  std::atomic<const Action*> action;
  std::array<Action, 8> slots;
  std::atomic<size_t> changes;
};

std::array<Loan, 2> loans;

Loan& loan_of(int signal) { return loans[signal == SIGURG ? 0 : 1]; }

bool has_handler(const Action& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

int change_borrowed_action(int signal, const Action* wanted, Action* before);

}  // namespace

RANKSCOPE_WRAP(int, sigaction, int signal, const Action* wanted, Action* before) {
  if (is_borrowed(signal)) return change_borrowed_action(signal, wanted, before);
  const int code = next(signal, wanted, before);
  if (code == 0 && before != nullptr) before->sa_handler = as_the_program_set(before->sa_handler);
  return code;
}

namespace {

int system_sigaction(int signal, const Action* wanted, Action* before) {
  return wrapper_of_sigaction::next(signal, wanted, before);
}

void set_programs_action(int signal, const Action& wanted);

/// Does what the kernel would have done. The return from the handler restores the mask.
void pass_to_program(int signal, siginfo_t* info, void* context) {
  const Action action = *loan_of(signal).action;
  if (!has_handler(action)) return;
  if ((action.sa_flags & SA_RESETHAND) != 0) set_programs_action(signal, {});
  sigset_t mask = action.sa_mask;
  for (int other = 1; other < NSIG; ++other)
    if (sigismember(&static_cast<ucontext_t*>(context)->uc_sigmask, other) == 1) sigaddset(&mask, other);
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, context)
                                      : action.sa_handler(signal);
}

void on_borrowed_signal(int signal, siginfo_t* info, void* context) {
  const SignalUser& user = *loan_of(signal).user;
  user.is_own(*info) ? user.handle(*info, context) : pass_to_program(signal, info, context);
}

/// The recorder's signals interrupt no system call, so the program may choose whether those restart.
void set_programs_action(int signal, const Action& wanted) {
  Loan& loan = loan_of(signal);
  loan.action = &(loan.slots[loan.changes++ % loan.slots.size()] = wanted);
  Action real{};
  real.sa_sigaction = on_borrowed_signal;
  real.sa_flags =
      SA_SIGINFO | (has_handler(wanted) ? wanted.sa_flags & (SA_RESTART | SA_ONSTACK) : SA_RESTART);
  if (loan.user.load()->is_reentrant) {
    real.sa_flags |= SA_NODEFER;
    sigfillset(&real.sa_mask);
    sigdelset(&real.sa_mask, signal);
  }
  system_sigaction(signal, &real, nullptr);
}

/// A child gets the signal back. After `vfork` it must not change the loan, which is its parent's.
int change_borrowed_action(int signal, const Action* wanted, Action* before) {
  if (!holds_signal(signal)) return system_sigaction(signal, wanted, before);
  const Loan& loan = loan_of(signal);
  const Action old = *loan.action;
  if (wanted != nullptr && getpid() == loan.process)
    set_programs_action(signal, *wanted);
  else if (wanted != nullptr)
    system_sigaction(signal, wanted, nullptr);
  if (before != nullptr) *before = old;
  return 0;
}

sighandler_t change_borrowed_handler(int signal, sighandler_t handler, unsigned flags) {
  Action action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  return change_borrowed_action(signal, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

}  // namespace

bool borrow_signal(int signal, const SignalUser& user) {
  Loan& loan = loan_of(signal);
  if (loan.user != nullptr) return loan.user == &user && holds_signal(signal);
  Action action{};
  if (system_sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return false;
  loan.process = getpid();
  if (const SignalUser* none = nullptr; !loan.user.compare_exchange_strong(none, &user)) return false;
  set_programs_action(signal, action);
  return true;
}

bool holds_signal(int signal) {
  Action action{};
  return system_sigaction(signal, nullptr, &action) == 0 && action.sa_sigaction == on_borrowed_signal;
}

bool is_borrowed(int signal) {
  return (signal == SIGURG || signal == SIGWINCH) && loan_of(signal).action != nullptr;
}

bool program_handles(int signal) { return !holds_signal(signal) || has_handler(*loan_of(signal).action); }

bool drop_if_own(const siginfo_t& info) {
  if (!is_borrowed(info.si_signo)) return false;
  const SignalUser& user = *loan_of(info.si_signo).user;
  if (!user.is_own(info)) return false;
  if (user.missed != nullptr) user.missed(info);
  return true;
}

#define SETS_HANDLER(name, flags)                                                                      \
  RANKSCOPE_WRAP(sighandler_t, name, int number, sighandler_t handler) {                               \
    return is_borrowed(number) && handler != SIG_ERR ? change_borrowed_handler(number, handler, flags) \
                                                     : as_the_program_set(next(number, handler));      \
  }
SETS_HANDLER(signal, SA_RESTART)
SETS_HANDLER(bsd_signal, SA_RESTART)
SETS_HANDLER(sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)

}  // namespace rankscope::recorder
