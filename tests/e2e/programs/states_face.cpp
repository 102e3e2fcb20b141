// States through the C++ face, from before MPI_Init until after MPI_Finalize.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <rankscope/rankscope.hpp>

int main(int argc, char** argv) {
  const rankscope::ScopedPhase phase("all");
  rankscope::state("job", "start");
  int started = 0;
  MPI_Initialized(&started);
  MPI_Init(&argc, &argv);
  rankscope::entity_state("queue", "job", "full");
  for (int step = 0; step < 3; step++) {
    rankscope::state("job", "meet");
    MPI_Barrier(MPI_COMM_WORLD);
    rankscope::state("job", "work");
  }
  MPI_Finalize();
  rankscope::entity("cleaner");
  rankscope::state("job", "stop");
}
