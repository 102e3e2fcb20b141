// Finds the launcher and the MPI programs in a command.
#pragma once

#include <optional>

#include "base/files.hpp"

namespace rankscope::launch {

struct Detection {
  std::optional<Path> static_program;  ///< a program in the command that has MPI linked in
  Path launcher;                       ///< the first, if there is any
  bool submits = false;                ///< it hands a job to a batch system
  bool links_mpi = false;
  std::vector<Path> programs;  ///< those that link MPI; if none does, all but the launcher
};

/// Looks at the programs that the command names, also within shell scripts. It runs none of them.
Detection detect_mpi(const std::vector<std::string>& command);

struct Launcher {
  std::string name;
  Path program;
};

/// Each program once, under its most usual name.
std::vector<Launcher> launchers_on_path();

}  // namespace rankscope::launch
