// In each step it computes, later ranks for longer, and then writes and syncs a file ("io") or touches new
// memory
// ("kernel"). It prints its system time, and its CPU time while it touched memory.
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { bytes = 16 << 20 };

static double system_s(void) {
  struct rusage used;
  getrusage(RUSAGE_THREAD, &used);
  return (double)used.ru_stime.tv_sec + 1e-6 * (double)used.ru_stime.tv_usec;
}

static double cpu_s(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static char* new_memory(void) {
  char* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) abort();
  for (int at = 0; at < bytes; at += 4096) memory[at] = 1;
  return memory;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const char* block = new_memory();
  const long work = strtol(argv[3], NULL, 10);
  MPI_Init(&argc, &argv);
  const int file = open("spent.dat", O_CREAT | O_WRONLY, 0600);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double end = MPI_Wtime() + strtod(argv[2], NULL);
  const double system_at_first = system_s();
  double touching = 0;
  for (int goes_on = 1; goes_on;) {
    for (volatile long i = 0; i < work * (1 + 2 * rank); i++) continue;
    touching -= cpu_s();
    if (strcmp(argv[1], "kernel") == 0) munmap(new_memory(), bytes);
    touching += cpu_s();
    if (strcmp(argv[1], "io") == 0 && (pwrite(file, block, bytes, 0) != bytes || fsync(file) != 0)) abort();
    goes_on = MPI_Wtime() < end;
    MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  }
  printf("%f %f\n", system_s() - system_at_first, touching);
  MPI_Finalize();
}
