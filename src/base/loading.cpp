#include "base/loading.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <map>
#include <mutex>

#include "base/text.hpp"

namespace rankscope {
namespace {

/// Runs the loader as ldd does, with its complaints going to a descriptor. Gives its wait status.
int list_libraries(const Path& library, int complaints) {
  Dl_info loader{};
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) == 0) return 0;
  const std::array<const char*, 4> words{loader.dli_fname, "--list", library.c_str(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = 0;
  if (posix_spawn(&child, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ) == 0)
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  posix_spawn_file_actions_destroy(&actions);
  return status;
}

std::string ask_loader(const Path& library) {
  const int complaints = memfd_create("loader", MFD_CLOEXEC);
  if (complaints < 0) return "";
  const int status = list_libraries(library, complaints);
  const std::string text = read_if_possible(fmt::format("/proc/self/fd/{}", complaints));
  close(complaints);
  const std::string own_name = library.string() + ": ";
  for (std::string_view line : split(text, '\n')) {
    if (!line.starts_with(own_name)) continue;
    for (const std::string& lead :
         {own_name, std::string("error while loading shared libraries: "), own_name})
      if (line.starts_with(lead)) line.remove_prefix(lead.size());
    return std::string(line);
  }
  return status == 0 ? "" : "the file is damaged";
}

}  // namespace

Path parts_folder() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "lib" / "rankscope";
}

std::string load_failure(const Path& library) {
  static std::mutex mutex;
  static std::map<Path, std::string> answers;
  const std::lock_guard lock(mutex);
  if (!answers.contains(library)) answers[library] = ask_loader(library);
  return answers[library];
}

}  // namespace rankscope
