// Known costs on known lines, for two ranks.
#include <fcntl.h>
#include <mpi.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { writes = 2500, largest_write = 2400 };
static char block[9000];

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

__attribute__((noinline)) static void crunch(void) {
  for (const double end = cpu_seconds() + 0.4; cpu_seconds() < end;)
    for (volatile int turn = 0; turn < 200000; turn = turn + 1) continue;  // crunched
}

static void touch_pages(int rank) {
  const long page = sysconf(_SC_PAGESIZE);
  char* memory = mmap(0, 8000 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, 8000 * page, MADV_NOHUGEPAGE);
  for (long index = 0; rank == 0 && index < 5000; ++index) memory[index * page] = 1;  // on one rank
  for (long index = 5000; index < 8000; ++index) memory[index * page] = 1;            // on both
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  touch_pages(rank);
  const int file = open(argv[1], O_CREAT | O_WRONLY, 0600);
  for (int index = 0; rank == 0 && index < writes; ++index)
    if (pwrite(file, block, index == largest_write ? sizeof block : 8, 0) < 0) return 1;  // written
  close(file);
  for (int step = 0; step < 150; ++step) {
    if (rank == 1 && step == 140) crunch();
    MPI_Barrier(MPI_COMM_WORLD);  // met
  }
  if (argc > 2) MPI_Barrier(MPI_COMM_SELF);  // never
  return MPI_Finalize();
}
