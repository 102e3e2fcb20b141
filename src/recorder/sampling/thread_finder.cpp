#include "recorder/sampling/thread_finder.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "recorder/core/files.hpp"
#include "recorder/core/helpers.hpp"

namespace rankscope::recorder {
namespace {

bool is_helper_thread(int thread) {
  Line path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/comm", thread);
  return std::strcmp(read_line(path.data()).data(), helper_name) == 0;
}

}  // namespace

void ThreadFinder::look(void (*found)(int thread)) {
  // The folder's link count follows the number of threads.
  struct stat about{};
  if (stat("/proc/self/task", &about) != 0 || std::exchange(known_links_, about.st_nlink) == about.st_nlink)
    return;
  DIR* folder = opendir("/proc/self/task");
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder))
    if (const auto thread = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
        thread > 0 && !is_helper_thread(thread))
      found(thread);
  closedir(folder);
}

}  // namespace rankscope::recorder
