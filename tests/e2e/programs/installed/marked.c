// Marks one phase, through an installed library.
#include <mpi.h>
#include <rankscope/mesh.h>
#include <rankscope/rankscope.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  rankscope_phase_begin("marked");
  MPI_Barrier(MPI_COMM_WORLD);
  rankscope_phase_end("marked");
  MPI_Finalize();
  return 0;
}
