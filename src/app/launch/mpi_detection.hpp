// Finds which MPI a command will use, and the recorder that was built for it.
#pragma once

#include <optional>

#include "base/files.hpp"

namespace rankscope::launch {

struct Detection {
  std::string mpi;                     ///< see mpi_family.hpp, or "" if nothing gave it away
  std::optional<Path> static_program;  ///< a program in the command that has MPI linked in
  bool has_launcher = false;
  bool submits = false;  ///< it hands a job to a batch system
  bool links_mpi = false;
  std::vector<Path> programs;  ///< those that link MPI; if none does, all but the launcher
};

/// Looks at the programs that the command names, also within shell scripts, and then at its launcher.
/// It runs none of them.
Detection detect_mpi(const std::vector<std::string>& command);

struct Launcher {
  std::string name;
  Path program;
  std::string mpi;  ///< "" for one that starts any MPI, such as srun
};

/// Each program once, under its most usual name.
std::vector<Launcher> launchers_on_path();

/// The recorder for that MPI; for "", the one that is likeliest here. Throws if it was not built.
Path find_recorder(std::string& mpi);

}  // namespace rankscope::launch
