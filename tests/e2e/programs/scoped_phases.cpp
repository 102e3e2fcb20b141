// The C++ face of the phase API.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>
#include <rankscope/rankscope.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  {
    const rankscope::ScopedPhase solve("solve");
    for (int step = 0; step < 3; ++step) {
      const rankscope::ScopedPhase halo("halo");
      MPI_Barrier(MPI_COMM_WORLD);
    }
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  std::puts("done");
}
