// Makes the processes of one MPI job a team. The program links no MPI, so it loads a small library that does.
#pragma once

namespace rankscope {

class MpiTeam {
 public:
  /// Throws if this build has no library for the launcher's MPI.
  MpiTeam();
  MpiTeam(const MpiTeam&) = delete;
  MpiTeam& operator=(const MpiTeam&) = delete;
  ~MpiTeam();

 private:
  void (*end_)();
};

}  // namespace rankscope
