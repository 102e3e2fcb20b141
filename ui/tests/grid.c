// grid SIDE DIMENSIONS: unit boxes over two ranks, in three steps. An element costs its column's number,
// from 1, and sends 8 bytes to those left and right of it. In step s, rank 0 holds SIDE / 2 + s columns.
#include <mpi.h>
#include <rankscope/mesh.h>
#include <stdlib.h>

static void describe(uint64_t id, int side, int dimensions, int work) {
  const int column = (int)(id % side);
  const uint64_t row = id / side % side;
  const uint64_t layer = id / side / side;
  const double centre[] = {column + 0.5, (double)row + 0.5, (double)layer + 0.5};
  const double extent[] = {1, 1, 1};
  const uint64_t beside[] = {id - 1, id + 1};
  const int64_t bytes[] = {8, 8};
  rankscope_mesh_element(id, dimensions, centre, extent, 100);
  rankscope_mesh_neighbours(id, (column > 0) + (column < side - 1), beside + (column == 0), bytes);
  rankscope_mesh_cost(id, work, column + 1);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int side = atoi(argv[1]);
  const int dimensions = atoi(argv[2]);
  const int work = rankscope_mesh_metric("work");
  for (int step = 0; step < 3; ++step) {
    rankscope_mesh_redescribe();
    for (int id = 0; id < side * side * (dimensions == 3 ? side : 1); ++id)
      if ((id % side >= side / 2 + step) == rank) describe(id, side, dimensions, work);
    MPI_Barrier(MPI_COMM_WORLD);
    rankscope_mesh_step();
  }
  MPI_Finalize();
  return 0;
}
