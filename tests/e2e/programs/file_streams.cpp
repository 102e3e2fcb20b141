// Writes a file through a C++ stream.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <fstream>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  static char data[50000];
  std::ofstream("unit.dat").write(data, sizeof data);  // @write
  return MPI_Finalize();
}
