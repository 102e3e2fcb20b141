// How rankscope-mpi talks to its courier, over a socket that is the courier's standard input.
//
// The courier first gives its `Place`. A request is 1, each member's count of bytes, and this member's bytes;
// the answer is those of all. A request of 0 ends it. All numbers are ints.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace rankscope::courier {

struct Place {
  int member = 0;
  int size = 1;
};

/// False if the other end has gone.
inline bool send_all(int socket, const void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(send(socket, static_cast<const char*>(bytes) + done, size - done, MSG_NOSIGNAL));
    if (sent <= 0) return false;
    done += sent;
  }
  return true;
}

inline bool receive_all(int socket, void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(socket, static_cast<char*>(bytes) + done, size - done));
    if (got <= 0) return false;
    done += got;
  }
  return true;
}

}  // namespace rankscope::courier
