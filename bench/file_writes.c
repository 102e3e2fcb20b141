// Times 4 KiB writes through the page cache, in short batches that take turns: past the recorder, and through
// it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { batch = 256, block = 4096 };
static char data[block];

static double posix_batch(ssize_t (*put)(int, const void*, size_t)) {
  const int file = open("written.dat", O_CREAT | O_WRONLY | O_EXCL, 0600);
  const double begin = MPI_Wtime();
  for (int i = 0; i < batch; ++i)
    if (put(file, data, block) != block) abort();
  const double taken = MPI_Wtime() - begin;
  close(file);
  unlink("written.dat");
  return taken * 1e9 / batch;
}

static double stdio_batch(size_t (*put)(const void*, size_t, size_t, FILE*)) {
  FILE* file = fopen("written.dat", "wx");
  const double begin = MPI_Wtime();
  for (int i = 0; i < batch; ++i)
    if (put(data, 1, block, file) != block) abort();
  const double taken = MPI_Wtime() - begin;
  fclose(file);
  unlink("written.dat");
  return taken * 1e9 / batch;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  void* libc = dlopen("libc.so.6", RTLD_NOW);
  ssize_t (*plain_write)(int, const void*, size_t) = NULL;
  size_t (*plain_fwrite)(const void*, size_t, size_t, FILE*) = NULL;
  *(void**)&plain_write = dlsym(libc, "write");
  *(void**)&plain_fwrite = dlsym(libc, "fwrite");
  for (long round = strtol(argv[1], NULL, 10); round > 0; --round) {
    printf("write plain %f\n", posix_batch(plain_write));
    printf("write recorded %f\n", posix_batch(write));
    printf("fwrite plain %f\n", stdio_batch(plain_fwrite));
    printf("fwrite recorded %f\n", stdio_batch(fwrite));
  }
  return MPI_Finalize();
}
