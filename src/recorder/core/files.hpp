// Files of the recorder's own, kept out of the program's way.
#pragma once

#include <fcntl.h>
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

/// A file of the recorder's. Programs may close or reuse descriptors that they never opened, so each use
/// checks that the descriptor is still this file's. `fstat` would ask the file's server. So the open file is
/// marked instead, with a signal for F_SETSIG that it never sends.
class OwnFile {
 public:
  /// Each needs a signal of its own, which no program would choose.
  explicit constexpr OwnFile(int mark) : mark_(mark) {}

  /// False, with errno set, if it cannot be opened. `flags` are as for `open`.
  bool create(const char* folder, const char* name, const char* extension, mode_t mode,
              int flags = O_CREAT | O_EXCL);

  /// Goes on to a new file, in place of any with that name. Who is reading that one keeps it.
  bool replace(const char* folder, const char* name, const char* extension);

  /// A descriptor through which the file may grow to `size` bytes, or -1 with errno set. Checking the
  /// limit on file sizes first keeps SIGXFSZ from ending the job.
  int descriptor_for(uint64_t size);

  const char* path() const { return path_.data(); }
  void remove();

 private:
  bool open_with(int flags, mode_t mode);

  Path path_{};
  int descriptor_ = -1;
  int mark_;
  int append_ = 0;
};

}  // namespace rankscope::recorder
