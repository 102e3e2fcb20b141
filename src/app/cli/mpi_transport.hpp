// Lets the processes of one MPI job share their work. The program links no MPI, so it starts a courier
// that opens the launcher's.
#pragma once

#include <span>

namespace rankscope {

class MpiTransport {
 public:
  /// Throws if the launcher's MPI is not found, or does not start.
  /// `words` are those of the command line.
  explicit MpiTransport(std::span<char* const> words);
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport();

 private:
  int socket_ = -1;
  int courier_ = 0;  ///< its process
};

}  // namespace rankscope
