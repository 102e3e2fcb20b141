// Tells MPIs apart by their binary interface. "openmpi" has Spectrum MPI and HPC-X too, and "mpich" has
// MVAPICH, Intel's and Cray's. For the others there is no recorder, and their names are descriptions.
#pragma once

#include "base/files.hpp"
#include "trace/symbols/linkage.hpp"

namespace rankscope::launch {

constexpr const char* standard_abi = "an MPI with the standard ABI";
constexpr const char* unknown_abi = "an MPI of an unknown kind";

/// That of the shared library which a program would load, itself or through others; "" if it loads none.
std::string mpi_of_program(const Path& program, const Linkage& linkage);

/// "" for one that starts any MPI, such as srun.
std::string mpi_of_launcher(const Path& launcher);

/// That of the launcher which started this process; "" if that does not tell.
std::string mpi_of_environment();

}  // namespace rankscope::launch
