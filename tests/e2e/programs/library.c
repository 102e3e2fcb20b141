// A function to link, to open later, or to call from Fortran.
#include <mpi.h>

void library_barrier(void) {
  MPI_Barrier(MPI_COMM_WORLD);  // @barrier
}
