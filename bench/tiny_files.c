// tiny_files COUNT: creates, writes and closes that many files, in batches that take turns: past the
// recorder, and through it. Prints the seconds of each.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  __typeof__(open)* open;
  __typeof__(write)* write;
  __typeof__(close)* close;
} Calls;

enum { batch = 500 };
static int (*plain_unlink)(const char*);

static double time_batch(const Calls* calls, long number) {
  static char names[batch][48];
  for (int i = 0; i < batch; ++i) snprintf(names[i], sizeof names[i], "tiny/%ld-%d.dat", number, i);
  const double began = MPI_Wtime();
  for (int i = 0; i < batch; ++i) {
    const int file = calls->open(names[i], O_CREAT | O_WRONLY | O_TRUNC, 0600);
    if (calls->write(file, names[i], 16) != 16) abort();
    calls->close(file);
  }
  const double taken = MPI_Wtime() - began;
  for (int i = 0; i < batch; ++i) plain_unlink(names[i]);
  return taken;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  void* libc = dlopen("libc.so.6", RTLD_NOW);
  Calls sides[2] = {{0}, {open, write, close}};
  *(void**)&sides[0].open = dlsym(libc, "open");
  *(void**)&sides[0].write = dlsym(libc, "write");
  *(void**)&sides[0].close = dlsym(libc, "close");
  *(void**)&plain_unlink = dlsym(libc, "unlink");
  mkdir("tiny", 0700);
  double seconds[2] = {0};
  for (long turn = 0; turn < 2 * strtol(argv[1], NULL, 10) / batch; ++turn)
    seconds[turn % 2] += time_batch(&sides[turn % 2], turn);
  printf("%f %f\n", seconds[0], seconds[1]);
  return MPI_Finalize();
}
