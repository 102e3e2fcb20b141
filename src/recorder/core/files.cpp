#include "recorder/core/files.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace rankscope::recorder {

Line read_line(const char* path) {
  Line line{};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return line;
  if (read(file, line.data(), line.size() - 1) > 0) line[std::strcspn(line.data(), "\n")] = '\0';
  close(file);
  return line;
}

Path read_link(const char* path) {
  Path target{};
  if (readlink(path, target.data(), target.size() - 1) < 0) target[0] = '\0';
  return target;
}

int out_of_the_way(int descriptor) {
  constexpr int lowest = 900;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, lowest);
  if (moved < 0) return descriptor;
  close(descriptor);
  return moved;
}

bool on_network_file_system(const char* path) {
  constexpr std::array<uint32_t, 13> network_types = {
      0x6969,      // NFS
      0x0bd00bd0,  // Lustre
      0x47504653,  // GPFS
      0x19830326,  // BeeGFS
      0x00c36400,  // Ceph
      0xaad7aaea,  // PanFS
      0x20030528,  // OrangeFS
      0x18031977,  // WekaFS
      0xff534d42,  // CIFS
      0xfe534d42,  // SMB2
      0x5346414f,  // AFS
      0x01021997,  // 9P
      0x65735546,  // FUSE
  };
  struct statfs about{};
  return statfs(path, &about) == 0 &&
         std::ranges::find(network_types, static_cast<uint32_t>(about.f_type)) != network_types.end();
}

bool OwnFile::create(const char* folder, const char* name, const char* extension, mode_t mode, int flags) {
  append_ = flags & O_APPEND;
  const int length = std::snprintf(path_.data(), path_.size(), "%s/%s%s", folder, name, extension);
  if (length >= static_cast<int>(path_.size()))
    errno = ENAMETOOLONG;
  else if (open_with(flags, mode))
    return true;
  path_[0] = '\0';
  return false;
}

bool OwnFile::replace(const char* folder, const char* name, const char* extension) {
  if (fcntl(descriptor_, F_GETSIG) == mark_) close(descriptor_);
  descriptor_ = -1;
  std::snprintf(path_.data(), path_.size(), "%s/%s%s", folder, name, extension);
  remove();
  return create(folder, name, extension, 0666);
}

bool OwnFile::open_with(int flags, mode_t mode) {
  descriptor_ = open(path(), O_RDWR | O_CLOEXEC | flags, mode);
  if (descriptor_ < 0) return false;
  descriptor_ = out_of_the_way(descriptor_);
  return fcntl(descriptor_, F_SETSIG, mark_) == 0;
}

int OwnFile::descriptor_for(uint64_t size) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    errno = EFBIG;
    return -1;
  }
  return fcntl(descriptor_, F_GETSIG) == mark_ || open_with(append_, 0) ? descriptor_ : -1;
}

void OwnFile::remove() {
  if (path_[0] != '\0') unlink(path());
  path_[0] = '\0';
}

}  // namespace rankscope::recorder
