// One marked phase, with a call inside it.
#include <mpi.h>
#include <rankscope/rankscope.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  rankscope_phase_begin("solve");
  usleep(1000);
  MPI_Barrier(MPI_COMM_WORLD);
  usleep(1000);
  rankscope_phase_end("solve");
  MPI_Finalize();
  return 0;
}
