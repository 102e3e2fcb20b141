// Pairs of ranks bounce 8 bytes with blocking calls, so nothing hides the time that a tracer adds.

#include "harness.h"

static void bounce(const Mpi* mpi, int rank, int ranks) {
  int peer = (rank ^ 1) < ranks ? rank ^ 1 : MPI_PROC_NULL;
  double ball = 0;
  if (rank % 2 == 0) {
    mpi->send(&ball, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
    mpi->recv(&ball, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
    mpi->recv(&ball, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    mpi->send(&ball, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
  }
}

int main(int argc, char** argv) {
  return run_workload(argc, argv, (Workload){.calls_per_step = 2, .step = bounce});
}
