// Lets the processes of one MPI job share their work. The program links no MPI, so it loads a small library
// that does.
#pragma once

#include <span>

namespace rankscope {

class MpiTransport {
 public:
  /// Throws if this build has no library for the launcher's MPI.
  /// `words` are those of the command line.
  explicit MpiTransport(std::span<char* const> words);
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport();

 private:
  void (*end_)();
};

}  // namespace rankscope
