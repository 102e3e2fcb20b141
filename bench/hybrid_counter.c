// hybrid_counter SECONDS: steps of a parallel region, a write and MPI calls. Each rank counts what it has
// begun and completed in the mapped file "counter.RANK", where it outlasts a kill.
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  int64_t begun, completed;
} Count;

static volatile struct {
  int64_t pid;
  Count messages, reductions, regions, writes;
}* counter;

#define COUNTED(kind, ...)     \
  do {                         \
    counter->kind.begun++;     \
    __VA_ARGS__;               \
    counter->kind.completed++; \
  } while (0)

static void region(void) {
#pragma omp parallel num_threads(2)
  __asm__ volatile("");
}

int main(int argc, char** argv) {
  int rank = 0, ranks = 0, provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  char name[32];
  snprintf(name, sizeof name, "counter.%d", rank);
  const int file = open(name, O_RDWR | O_CREAT, 0600);
  if (ftruncate(file, sizeof *counter) != 0) abort();
  counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  counter->pid = getpid();
  snprintf(name, sizeof name, "output.%d", rank);
  const int output = open(name, O_WRONLY | O_CREAT, 0600);
  const double end = MPI_Wtime() + strtod(argv[1], NULL);
  for (int step = 0, goes_on = 1; goes_on; ++step) {
    COUNTED(regions, region());
    COUNTED(writes, if (pwrite(output, name, 8, 0) != 8) abort());
    for (int tag = 0; tag < 16; ++tag)
      COUNTED(messages, MPI_Sendrecv_replace(name, 1, MPI_CHAR, (rank + 1) % ranks, tag + step % 1000,
                                             (rank + ranks - 1) % ranks, MPI_ANY_TAG, MPI_COMM_WORLD,
                                             MPI_STATUS_IGNORE));
    goes_on = MPI_Wtime() < end;
    COUNTED(reductions, MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD));
  }
  return MPI_Finalize();
}
