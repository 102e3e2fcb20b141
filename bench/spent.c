// Spends its time in a known way, and prints what the kernel counted: in each step it computes, and then
// writes and syncs a file ("io"), or touches new memory ("kernel").
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { bytes = 16 << 20 };

static double system_s(void) {
  struct rusage used;
  getrusage(RUSAGE_THREAD, &used);
  return (double)used.ru_stime.tv_sec + 1e-6 * (double)used.ru_stime.tv_usec;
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
  const double before = system_s();
  for (const double end = MPI_Wtime() + strtod(argv[2], NULL); MPI_Wtime() < end;) {
    for (volatile long i = 0; i < work; i++) continue;
    if (strcmp(argv[1], "kernel") == 0) munmap(new_memory(), bytes);
    if (strcmp(argv[1], "io") == 0 && (pwrite(file, block, bytes, 0) != bytes || fsync(file) != 0)) abort();
    MPI_Barrier(MPI_COMM_WORLD);
  }
  printf("%f\n", system_s() - before);
  MPI_Finalize();
}
