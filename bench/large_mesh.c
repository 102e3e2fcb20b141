// large_mesh SIDE STEPS: a cube of SIDE^3 elements on one rank, with a costly ball that moves through it.
#include <mpi.h>
#include <rankscope/mesh.h>
#include <stdlib.h>

static void describe_cube_element(long id, long side) {
  const long strides[3] = {1, side, side * side};
  double centre[3];
  uint64_t neighbours[6];
  int count = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const long place = id / strides[axis] % side;
    centre[axis] = (double)place;
    if (place > 0) neighbours[count++] = id - strides[axis];
    if (place < side - 1) neighbours[count++] = id + strides[axis];
  }
  rankscope_mesh_element(id, 3, centre, (double[]){1, 1, 1}, 400);
  rankscope_mesh_neighbours(id, count, neighbours, (int64_t[]){80, 80, 80, 80, 80, 80});
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  MPI_Init(&argc, &argv);
  const long side = strtol(argv[1], NULL, 10), steps = strtol(argv[2], NULL, 10);
  for (long id = 0; id < side * side * side; ++id) describe_cube_element(id, side);
  for (long step = 0; step < steps; ++step) {
    const long middle = side * step / steps;
    for (long id = 0; id < side * side * side; ++id) {
      const long x = id % side - middle, y = id / side % side - middle, z = id / (side * side) - middle;
      rankscope_mesh_cost(id, 0, 16 * (x * x + y * y + z * z) < side * side ? 1e-4 : 1e-5);
    }
    rankscope_mesh_step();
  }
  MPI_Finalize();
  return 0;
}
