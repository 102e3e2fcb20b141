/* Rank 0 sends a number to each other rank. With -DSPREAD or -DMAIN, only that half is compiled. */
#include <mpi.h>

void spread(int* number);

#ifndef MAIN
void spread(int* number) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank > 0) MPI_Recv(number, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int other = 1; rank == 0 && other < size; ++other)
    MPI_Send(number, 1, MPI_INT, other, 0, MPI_COMM_WORLD);
}
#endif

#ifndef SPREAD
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int turn = 0; turn < 10; ++turn) spread(&turn);
  MPI_Finalize();
  return 0;
}
#endif
