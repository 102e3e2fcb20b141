// Borrows a signal from the program, which goes on seeing only its own: its handler, and the signals that
// others send. The kernel's masks stay as the program sets them. All but `borrow_signal` is safe in a
// handler.
#pragma once

#include <csignal>

namespace rankscope::recorder {

struct SignalUser {
  bool (*is_own)(const siginfo_t& info);
  void (*handle)(const siginfo_t& info, void* context);
  /// Optional. Its signal was blocked, and has been taken away before the program could find it.
  void (*missed)(const siginfo_t& info) = nullptr;
  /// Its signal may interrupt `handle`, and no other may.
  bool is_reentrant = false;
};

/// SIGURG or SIGWINCH, which are ignored by default. False if the program or another user has it already.
bool borrow_signal(int signal, const SignalUser& user);

/// False once the program has set a handler in a way that goes round the wrappers.
bool holds_signal(int signal);

inline const char* borrowed_signal_name(int signal) { return signal == SIGURG ? "SIGURG" : "SIGWINCH"; }

/// For the wrappers of the calls that wait. It is false until something is borrowed.
bool is_borrowed(int signal);
bool program_handles(int signal);
/// True if the signal, which was taken while it was blocked, is not the program's.
bool drop_if_own(const siginfo_t& info);

}  // namespace rankscope::recorder
