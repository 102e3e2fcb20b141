// I/O and work that are no plain reads and writes.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "cases.h"

static char block[10000];

static int filled(const char* path) {
  const int file = open(path, O_CREAT | O_RDWR, 0600);
  CHECK(file >= 0 && write(file, block, sizeof block) == sizeof block);
  return file;
}

static void copies(void) {
  const int source = filled("source"), target = open("target", O_CREAT | O_WRONLY, 0600);
  off_t from = 1000, to = 20000;
  CHECK(sendfile(target, source, &from, 5000) == 5000);
  CHECK(copy_file_range(source, &from, target, &to, 9000, 0) == 4000);
  int ends[2];
  CHECK(pipe(ends) == 0 && lseek(source, 300, SEEK_SET) == 300 &&
        sendfile(ends[1], source, NULL, 700) == 700);
}

static void shared_memory(void) {
  char path[64];
  snprintf(path, sizeof path, "/dev/shm/scratch-%d-%d", getpid(), rank);
  close(filled(path));
  unlink(path);
  snprintf(path, sizeof path, "/segment-%d", getpid());
  const int segment = shm_open(path, O_CREAT | O_RDWR, 0600);
  CHECK(ftruncate(segment, 4096) == 0 && mmap(NULL, 4096, PROT_READ, MAP_SHARED, segment, 0) != MAP_FAILED);
  shm_unlink(path);
  MPI_Barrier(WORLD);
}

static void mapped(void) {
  if (rank == 0) return;
  char* bytes = mmap(NULL, sizeof block, PROT_WRITE, MAP_SHARED, filled("grid"), 0);
  CHECK(bytes != MAP_FAILED);
  munmap(memset(bytes, 1, sizeof block), sizeof block);
  Dl_info found;
  CHECK(dladdr(dlsym(RTLD_DEFAULT, "mmap"), &found) != 0 && strstr(found.dli_fname, "rankscope") == NULL);
}

static void child(void) {
  if (rank == 1) CHECK(system("echo text > from_child") == 0);
}

static void gpu(void) {
  if (rank == 1) CHECK(dlopen(getenv("GPU_RUNTIME"), RTLD_NOW) != NULL);
}

static void slow(void) {
  const int file = filled(rank == 0 ? "zero" : "one");
  for (int i = 0; i < 100 * (rank + 1); i++) CHECK(pwrite(file, block, sizeof block, 0) > 0);  // @pwrite
  sleep_for(0.5);
}

MAIN(MPI_THREAD_SINGLE, CASE(copies), CASE(shared_memory), CASE(mapped), CASE(child), CASE(gpu), CASE(slow))
