// Runs the user's command, and stands in for it towards whoever started `record`.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace rankscope::launch {

/// 0 if it is unknown.
pid_t parent_of(pid_t process);

class Child {
 public:
  /// From here on, signals that would end this process go to the child. Throws if it cannot be started.
  explicit Child(const std::vector<std::string>& command);

  /// Its wait status, or nothing if it is still running after `patience`.
  std::optional<int> wait_for(std::chrono::milliseconds patience);

  void send(int signal);

  /// Was it, or this process, asked to stop?
  bool was_signalled() const { return was_signalled_; }

 private:
  pid_t pid_ = 0;
  bool was_signalled_ = false;
  sigset_t watched_{};
  sigset_t mask_before_{};
};

/// Ends this process as the child ended: with its exit status, or by its signal.
[[noreturn]] void exit_like(int wait_status);

}  // namespace rankscope::launch
