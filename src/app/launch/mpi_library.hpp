// Finds MPI libraries on the disk: a program's, and a launcher's own. It goes by what a file defines, and
// runs none of them.
#pragma once

#include "base/files.hpp"
#include "trace/symbols/linkage.hpp"

namespace rankscope::launch {

/// Would the program load an MPI, itself or through other libraries?
bool loads_mpi(const Path& program, const Linkage& linkage);

/// The library that is installed with a launcher, or with its daemon on a node. Empty for one that starts any
/// MPI, such as srun.
Path library_of_launcher(const Path& launcher);

/// "openmpi" or "mpich", or "" for a launcher that starts any MPI.
std::string family_of_launcher(const Path& launcher);

/// That of the launcher which started this process, or empty.
Path library_of_own_launcher();

/// "openmpi" or "mpich", if the variables of the launcher which started this process tell; else "".
std::string family_of_own_launcher();

/// The library to run on. `wanted` is "", "openmpi", "mpich" or a library's path. It is the first of `likely`
/// that fits, or else the one that the loaded modules or the system provide. Throws if there is none.
Path choose_library(const std::string& wanted, std::vector<Path> likely);

}  // namespace rankscope::launch
