// Each rank has two elements, of 3 and 4 flops. It halves one in the second step, and joins it in the third.
#include <mpi.h>

#include <rankscope/mesh.hpp>
#include <vector>

int main(int argc, char** argv) {
  namespace mesh = rankscope::mesh;
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const uint64_t box = rank, triangle = 10 + box;
  const std::vector<uint64_t> halves{20 + box, 30 + box};
  const int flops = mesh::metric("flops");
  mesh::element<2>(box, {1.0 * rank, 0}, {1, 1}, 8);
  mesh::cell(triangle, 2, std::vector<double>{0, 1, 1, 1, 0, 2}, 8);
  mesh::neighbours(box, std::vector<uint64_t>{1 - box}, std::vector<int64_t>{16});
  for (int step = 0; step < 3; ++step) {
    if (step == 2) {
      const mesh::Timer timer(halves);
      mesh::cost(halves[0], flops, 4);
      mesh::coarsen(halves, triangle);
      mesh::cell(triangle, 2, std::vector<double>{0, 1, 1, 1, 0, 2}, 8);
    } else {
      const mesh::Timer timer(triangle);
      mesh::cost(triangle, flops, 4);
    }
    if (step == 1) {
      mesh::refine(triangle, halves);
      for (const uint64_t half : halves) mesh::element<2>(half, {0, 1}, {0.5, 1}, 4);
    }
    mesh::cost(box, flops, 3);
    mesh::step();
  }
  MPI_Finalize();
}
