#include "app/launch/process_tree.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "format/launcher_environment.hpp"
#include "trace/symbols/debug_servers.hpp"

namespace rankscope::launch {

pid_t parent_of(pid_t process) {
  const std::string status = read_if_possible(fmt::format("/proc/{}/status", process));
  const size_t at = status.find("\nPPid:");
  return at == std::string::npos ? 0 : static_cast<pid_t>(std::strtol(status.c_str() + at + 6, nullptr, 10));
}

Child::Child(const std::vector<std::string>& command) {
  sigemptyset(&watched_);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU})
    sigaddset(&watched_, signal);
  sigprocmask(SIG_BLOCK, &watched_, &mask_before_);
  const auto on_child_before =
      std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, there is no status to wait for
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  std::array<int, 2> failure{};  // closes unused when exec succeeds
  if (pipe2(failure.data(), O_CLOEXEC) != 0 || (pid_ = fork()) < 0)
    throw Error("cannot start a process: {}", std::strerror(errno));
  if (pid_ == 0) {
    // A launcher that kills what it started means the rank, not only `record`.
    if (format::launcher_rank() >= 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, on_child_before);
    sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
    allow_debug_servers();  // the command gets the environment as the user set it
    execvp(words[0], words.data());
    const int code = errno;
    _exit(write(failure[1], &code, sizeof code) < 0 ? 126 : 127);
  }
  close(failure[1]);
  int code = 0;
  const bool failed = read(failure[0], &code, sizeof code) > 0;
  close(failure[0]);
  if (failed) throw Error("cannot run '{}': {}", command.front(), std::strerror(code));
}

std::optional<int> Child::wait_for(std::chrono::milliseconds patience) {
  const timespec timeout{patience.count() / 1000, patience.count() % 1000 * 1'000'000};
  siginfo_t info{};
  const int signal = sigtimedwait(&watched_, &info, &timeout);
  was_signalled_ |= signal > 0 && signal != SIGCHLD;
  // What the terminal sends has reached the child too.
  if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL) send(signal);
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) != pid_) return std::nullopt;
  // A signal that was meant for the job must not cut short the summary; a new one may.
  for (const timespec now{}; sigtimedwait(&watched_, nullptr, &now) > 0;) {
  }
  sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
  return status;
}

void Child::send(int signal) {
  was_signalled_ = true;
  kill(pid_, signal);
}

void exit_like(int wait_status) {
  std::fflush(nullptr);
  if (WIFEXITED(wait_status)) _exit(WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  _exit(128 + signal);
}

}  // namespace rankscope::launch
