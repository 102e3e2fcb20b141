// A little of everything, on two ranks. ring.F90 makes the same calls. Exits with its argument, if any.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank, mine[4], theirs[4];
  MPI_Request requests[2];
  MPI_Comm copy;

  MPI_Init(&argc, &argv);  // @init
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int other = 1 - rank;
  for (int i = 0; i < 4; i++) mine[i] = rank + 1;

  if (rank == 0) {
    MPI_Send(mine, 3, MPI_INT, 1, 7, MPI_COMM_WORLD);  // @send
  } else {
    MPI_Recv(theirs, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // @recv
  }
  MPI_Irecv(theirs, 4, MPI_INT, other, 8, MPI_COMM_WORLD, &requests[0]);   // @irecv
  MPI_Isend(mine, 4, MPI_INT, other, 8, MPI_COMM_WORLD, &requests[1]);     // @isend
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);                           // @waitall
  MPI_Bcast(theirs, 2, MPI_INT, 1, MPI_COMM_WORLD);                        // @bcast
  MPI_Allreduce(MPI_IN_PLACE, mine, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // @allreduce
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);                                     // @dup
  MPI_Barrier(copy);                                                       // @barrier
  MPI_Finalize();                                                          // @finalize

  printf("rank %d has %d %d\n", rank, mine[0], theirs[0]);
  return argc > 1 ? atoi(argv[1]) : 0;
}
