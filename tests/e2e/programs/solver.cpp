// MPI calls from a member function, a template and a destructor that an exception runs.
#include <mpi.h>

#include <iostream>
#include <stdexcept>
#include <string>

namespace physics {

struct Solver {
  [[gnu::noinline]] void synchronise() {
    MPI_Barrier(MPI_COMM_WORLD);  // @member
  }

  template <typename T>
  [[gnu::noinline]] T share(T value) {
    MPI_Bcast(&value, sizeof value, MPI_BYTE, 0, MPI_COMM_WORLD);  // @template
    return value;
  }

  ~Solver() {
    MPI_Finalize();  // @destructor
  }
};

}  // namespace physics

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    physics::Solver solver;
    solver.synchronise();
    throw std::runtime_error(std::to_string(solver.share(2.5)) + "\n");
  } catch (const std::runtime_error& error) {
    std::cout << error.what();
  }
}
