// ring-keeper FOLDER [RING]: moves the rings that killed processes left in a node's FOLDER to their traces.
// With RING, it goes on in the background until that ring's process has ended, and then does the same for it.
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "format/log.hpp"
#include "format/trace_files.hpp"

namespace rankscope {
namespace {

using Path = std::array<char, sizeof(format::RingLabel) + 272>;

/// The ring appears beside its log whole or not at all, and without its label.
bool copy_to_trace(int ring, off_t size, const char* ring_path, const char* log) {
  const auto folder = static_cast<int>(std::string_view(log).rfind('/') + 1);
  const char* own_name = ring_path + (std::string_view(ring_path).rfind('/') + 1);
  Path name{};
  Path temporary{};
  std::snprintf(name.data(), name.size(), "%.*s%s", folder, log, own_name);
  std::snprintf(temporary.data(), temporary.size(), "%.*s%s.part", folder, log, own_name);
  const int copy = open(temporary.data(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0666);
  if (copy < 0) return false;
  off_t done = format::slot_size;
  while (done < size && sendfile(copy, ring, &done, size - done) > 0) {
  }
  const bool is_copied = close(copy) == 0 && done >= size && rename(temporary.data(), name.data()) == 0;
  if (!is_copied) unlink(temporary.data());
  return is_copied;
}

void move_if_orphan(int folder, const char* name, int lock_flags) {
  // Not for writing, since `record` takes the closing of such a file for the death of its process.
  const int ring = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (ring < 0) return;
  struct stat about{};
  format::RingLabel label{.magic = {}};
  const bool is_orphan = fstat(ring, &about) == 0 && about.st_uid == geteuid() && S_ISREG(about.st_mode) &&
                         read(ring, &label, sizeof label) == sizeof label &&
                         label.magic == format::RingLabel().magic && label.log.back() == '\0' &&
                         flock(ring, LOCK_EX | lock_flags) == 0 && fstat(ring, &about) == 0 &&
                         about.st_nlink > 0;
  if (is_orphan) {
    const bool trace_is_gone = access(label.log.data(), F_OK) != 0 && errno == ENOENT;
    if (trace_is_gone || copy_to_trace(ring, about.st_size, name, label.log.data()))
      unlinkat(folder, name, 0);
  }
  close(ring);
}

template <class Use>
void for_each_entry(const char* path, const Use& use) {
  DIR* folder = opendir(path);
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder)) use(dirfd(folder), entry->d_name);
  closedir(folder);
}

/// A launcher waits for a rank's pipes and sockets to close, and kills the rank's process group.
void leave_job() {
  setsid();
  for_each_entry("/proc/self/fd", [](int folder, const char* name) {
    if (const auto descriptor = static_cast<int>(std::strtol(name, nullptr, 10));
        *name != '.' && descriptor != folder)
      close(descriptor);
  });
  if (fork() != 0) _exit(0);
}

}  // namespace
}  // namespace rankscope

int main(int argc, char** argv) {
  using namespace rankscope;
  if (argc < 2) return 2;
  if (argc > 2) leave_job();
  // Where a batch system kills every process of a job, these are left for the next keeper on the node.
  for_each_entry(argv[1], [](int folder, const char* name) {
    if (std::string_view(name).ends_with(format::ring_extension)) move_if_orphan(folder, name, LOCK_NB);
  });
  if (argc > 2) move_if_orphan(AT_FDCWD, argv[2], 0);
  return 0;
}
