// A ring of ranks swaps small halos with non-blocking calls, so a tracer must follow four requests a step.

#include "harness.h"

enum { halo_cells = 16 };
enum { tag_leftward, tag_rightward };

static void exchange(const Mpi* mpi, int rank, int ranks) {
  static double edges[2][halo_cells];
  static double halos[2][halo_cells];
  int left = (rank + ranks - 1) % ranks;
  int right = (rank + 1) % ranks;
  MPI_Request requests[4];
  MPI_Status statuses[4];
  mpi->irecv(halos[0], halo_cells, MPI_DOUBLE, left, tag_rightward, MPI_COMM_WORLD, &requests[0]);
  mpi->irecv(halos[1], halo_cells, MPI_DOUBLE, right, tag_leftward, MPI_COMM_WORLD, &requests[1]);
  mpi->isend(edges[0], halo_cells, MPI_DOUBLE, left, tag_leftward, MPI_COMM_WORLD, &requests[2]);
  mpi->isend(edges[1], halo_cells, MPI_DOUBLE, right, tag_rightward, MPI_COMM_WORLD, &requests[3]);
  mpi->waitall(4, requests, statuses);
}

int main(int argc, char** argv) {
  return run_workload(argc, argv, (Workload){.calls_per_step = 5, .step = exchange});
}
