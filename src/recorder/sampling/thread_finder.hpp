// Finds the program's threads.
#pragma once

#include <sys/types.h>

namespace rankscope::recorder {

class ThreadFinder {
 public:
  /// Calls `found` with every thread but the recorder's own, if their number has changed.
  void look(void (*found)(int thread));
  /// One thread's end may hide another's start.
  void forget() { known_links_ = 0; }

 private:
  nlink_t known_links_ = 0;
};

}  // namespace rankscope::recorder
