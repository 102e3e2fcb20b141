// Ranks update their blocks of a matrix and transpose it, as a parallel FFT does, so bandwidth sets the pace.
//
//     transpose STEPS

#include <mpi.h>
#include <stdlib.h>

enum { block_cells = 50000 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  static double leaving[block_cells];
  static double arriving[block_cells];
  for (long step = 0; step < steps; ++step) {
    for (int distance = 1; distance < ranks; ++distance) {
      for (int cell = 0; cell < block_cells; ++cell) leaving[cell] = arriving[cell] + 1;
      MPI_Sendrecv(leaving, block_cells, MPI_DOUBLE, (rank + distance) % ranks, 0, arriving, block_cells,
                   MPI_DOUBLE, (rank + ranks - distance) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
  MPI_Finalize();
  return 0;
}
