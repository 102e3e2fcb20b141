// A function to link, to open later, or to call from Fortran.
#include <mpi.h>

void library_barrier(void) {
  MPI_Barrier(MPI_COMM_WORLD);  // @barrier
}

void library_stages(void (*work)(void)) {
  work();
  MPI_Barrier(MPI_COMM_WORLD);
  work();
  MPI_Barrier(MPI_COMM_WORLD);
}
