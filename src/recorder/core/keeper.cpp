#include "recorder/core/keeper.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "format/trace_files.hpp"
#include "recorder/core/files.hpp"

namespace rankscope::recorder {
namespace {

/// The file `name` in the folder of `neighbour`.
Path beside(const char* neighbour, const char* name) {
  const char* last_slash = std::strrchr(neighbour, '/');
  Path path{};
  std::snprintf(path.data(), path.size(), "%.*s%s",
                last_slash != nullptr ? static_cast<int>(last_slash + 1 - neighbour) : 0, neighbour, name);
  return path;
}

}  // namespace

void start_keeper(const char* ring) {
  Dl_info recorder{};
  if (dladdr(reinterpret_cast<void*>(&start_keeper), &recorder) == 0) return;
  const Path program = beside(recorder.dli_fname, format::ring_keeper_name);
  const Path folder = beside(ring, "");
  const std::array<const char*, 4> words{program.data(), folder.data(), ring, nullptr};
  const std::array<char*, 1> no_variables{};
  // It leaves a child of its own to do the work, so that the program's `wait` finds no stranger.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pid_t keeper = 0; posix_spawn(&keeper, words[0], nullptr, nullptr, const_cast<char**>(words.data()),
                                    no_variables.data()) == 0)
    waitpid(keeper, nullptr, 0);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace rankscope::recorder
