// Files of the recorder's own, kept out of the program's way.
#pragma once

#include <sys/types.h>

#include <array>
#include <climits>
#include <cstdint>

namespace rankscope::recorder {

using Path = std::array<char, PATH_MAX>;
using Line = std::array<char, 256>;

/// The first line of a small file, or "".
Line read_line(const char* path);

/// Such as "tsc", or "".
inline Line kernel_clock_source() {
  return read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource");
}

/// The target of a symbolic link, or "".
Path read_link(const char* path);

/// Moves a descriptor to a high number, which leaves the program's own numbered as in an unrecorded run.
int out_of_the_way(int descriptor);

bool on_network_file_system(const char* path);

/// A new file. Programs may close or reuse descriptors that they never opened, so each use checks that
/// the descriptor is still this file's.
class OwnFile {
 public:
  /// False, with errno set, if it cannot be made.
  bool create(const char* folder, const char* name, const char* extension, mode_t mode);

  /// A descriptor through which the file may grow to `size` bytes, or -1 with errno set. Checking the
  /// limit on file sizes first keeps SIGXFSZ from ending the job.
  int descriptor_for(uint64_t size);

  const char* path() const { return path_.data(); }
  void remove();

 private:
  bool open_with(int flags, mode_t mode);

  Path path_{};
  int descriptor_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

}  // namespace rankscope::recorder
