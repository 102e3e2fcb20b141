// Lets the processes of one MPI job share their work. The program links no MPI, so it loads a small library
// that does.
#pragma once

namespace rankscope {

class MpiTransport {
 public:
  /// Throws if this build has no library for the launcher's MPI.
  MpiTransport();
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport();

 private:
  void (*end_)();
};

}  // namespace rankscope
