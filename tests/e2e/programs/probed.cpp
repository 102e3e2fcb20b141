// Code to set probes on. Rank r touches 100 (r + 1) new pages in each of six steps.
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

namespace grid {

volatile long sink;

[[gnu::noinline]] void touch(long pages) {  // @touch
  const long page = sysconf(_SC_PAGESIZE);
  void* memory = mmap(nullptr, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, pages * page, MADV_NOHUGEPAGE);
  for (long i = 0; i < pages; ++i) static_cast<volatile char*>(memory)[i * page] = 1;
}

[[gnu::always_inline]] inline void tally(long step) {
  sink = getpid();
  sink = sink + step;
}

[[gnu::noinline]] void never() { sink = getppid(); }

}  // namespace grid

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (long step = 0; step < 6; ++step) {
    // @comment
    grid::touch(100L * (rank + 1));  // @statement
    grid::tally(step);
    MPI_Barrier(MPI_COMM_WORLD);  // @barrier
  }
  grid::tally(0);
  if (argc > 9) grid::never();
  MPI_Finalize();
}
