// Variables of every kind, whose values follow from the step.
#include <mpi.h>

#include <cstdio>
#include <string>
#include <vector>

namespace model {
double time_step = 0.25;
}
thread_local int own_count = 7;
int table[3][4];

struct Base {
  short kind = -3;
};
struct Cell {
  float mass;
  int level : 5;
};
struct Grid : Base {
  int n = 0;
  std::vector<Cell> cells;
  std::string name = "fine";
  Grid* coarser = nullptr;
};

__attribute__((noipa)) void relax(Grid& grid, int sweeps, double weight, double* residual,
                                  const char* scheme) {
  *residual = weight * sweeps + scheme[0] * 0;
  grid.n += sweeps;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Grid grid;
  grid.cells = {{0.5F, -1}, {1.5F, -2}};
  double residual = 0;
  for (int step = 0; step < 3; ++step) {
    table[step][2] = 10 * step;
    relax(grid, step + 1, 0.5, &residual, "jacobi");
    std::printf("%d %g\n", step, residual);  // @print
  }
  MPI_Finalize();
  return own_count + table[0][0] - 7 + (model::time_step > 1 ? 1 : 0);
}
