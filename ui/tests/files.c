// Each rank writes 4 blocks of 8 KiB to one file, at offsets that interleave; rank 1 then touches fresh
// pages.
#include <fcntl.h>
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

enum { block_bytes = 8192, pages = 20000 };
static char block[block_bytes];

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int file = open(argv[1], O_CREAT | O_WRONLY, 0600);
  for (volatile int turn = 0; turn < 4; ++turn) {
    usleep(60000);
    if (pwrite(file, block, block_bytes, (off_t)(2 * turn + rank) * block_bytes) < 0) return 1;  // written
  }
  usleep(60000);
  close(file);
  const long page = sysconf(_SC_PAGESIZE);
  char* memory = mmap(0, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, pages * page, MADV_NOHUGEPAGE);
  for (long index = 0; rank == 1 && index < pages; ++index) memory[index * page] = 1;
  usleep(100000);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
