#include "base/subprocess.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.hpp"

namespace rankscope {

Output output_of(const std::vector<std::string>& command) {
  const int kept = memfd_create("output", MFD_CLOEXEC);
  if (kept < 0) return {};
  std::vector<char*> words(command.size() + 1);
  for (size_t at = 0; at < command.size(); ++at) words[at] = const_cast<char*>(command[at].c_str());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, kept, stream);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  Output output;
  if (pid_t child = 0; posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ) == 0)
    TEMP_FAILURE_RETRY(waitpid(child, &output.wait_status, 0));
  posix_spawn_file_actions_destroy(&actions);
  output.text = read_if_possible(fmt::format("/proc/self/fd/{}", kept));
  close(kept);
  return output;
}

}  // namespace rankscope
