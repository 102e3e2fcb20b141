// Finds the rank that SIGKILL hit, as when memory runs out. It leaves no last word, and the launcher ends the
// others within milliseconds, so only the order in which their files close tells them apart.
#pragma once

#include "base/files.hpp"

namespace rankscope::launch {

class DeathWatch {
 public:
  /// Start before the job does. `rings` is where those go that are not in the trace.
  DeathWatch(Path folder, const Path& rings);
  DeathWatch(const DeathWatch&) = delete;
  DeathWatch& operator=(const DeathWatch&) = delete;
  ~DeathWatch();

  /// If the launcher's status tells of SIGKILL, and all ranks ran on this host, notes the signal in the log
  /// of the first rank to die.
  void note_first_death(int wait_status) const;

 private:
  Path folder_;
  int events_;
};

/// The same from inside a launcher, where `wait_status` is that of the rank itself. It reads only the logs of
/// this host.
void note_own_death(const Path& folder, int rank, int wait_status);

}  // namespace rankscope::launch
