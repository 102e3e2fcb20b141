// Page faults in known numbers, on known lines.
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cases.h"

enum { page = 4096, planted = 20000, file_pages = 2000 };

static char in_bss[1000 * page];

static void say_usage(const char* moment) {
  struct rusage used;
  getrusage(RUSAGE_SELF, &used);
  fprintf(stderr, "usage %s %d %ld %ld\n", moment, rank, used.ru_minflt, used.ru_majflt);
}

static void say_last_usage(void) { say_usage("exit"); }

/// Huge pages would make one fault of 512.
static char* fresh_pages(size_t count) {
  char* memory = mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED);
  madvise(memory, count * page, MADV_NOHUGEPAGE);
  return memory;
}

/// A file that is on the disk, and not in the page cache.
static int cold_file(void) {
  static char block[page] = {1};
  const int file = open("input.bin", O_RDWR | O_CREAT | O_TRUNC, 0600);
  for (int i = 0; i < file_pages; i++) CHECK(write(file, block, page) == page);
  CHECK(fsync(file) == 0 && posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0);
  return file;
}

static double cpu_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void delay(void) {
  MPI_Barrier(WORLD);
  if (rank == 1) {
    volatile char* memory = fresh_pages(planted);
    const double wall = now(), cpu = cpu_now();
    for (size_t i = 0; i < planted; i++) memory[i * page] = 1;  // @burst
    fprintf(stderr, "share on a core %f\n", (cpu_now() - cpu) / (now() - wall));
  }
  MEASURE("wait", MPI_Barrier(WORLD));
}

static void burst(void) {
  atexit(say_last_usage);
  sleep_for(0.3);
  delay();
  sleep_for(0.3);
}

static void* touch_in_thread(void* memory) {
  sleep_for(0.3);
  for (size_t i = 0; i < 1000; i++) ((volatile char*)memory)[i * page] = 1;  // @thread
  return NULL;
}

static void places(void) {
  void* (*volatile fill)(void*, int, size_t) = memset;
  char* memory = fresh_pages(3000);
  fill(memory, 1, (size_t)3000 * page);  // @memset
  munmap(memory, (size_t)3000 * page);

  for (size_t i = 0; i < sizeof in_bss; i += page) ((volatile char*)in_bss)[i] = 1;  // @bss

  volatile char* heap = sbrk((intptr_t)400 * page);
  for (size_t i = 0; i < 400; i++) heap[i * page] = 1;  // @heap

  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, touch_in_thread, fresh_pages(1000)) == 0);
  pthread_join(thread, NULL);

  const ssize_t bytes = (ssize_t)5000 * page;
  CHECK(read(open("/dev/zero", O_RDONLY), fresh_pages(5000), bytes) == bytes);
}

static char* volatile field;

static __attribute__((noinline)) char* checked_malloc(size_t pages) {
  char* memory = malloc(pages * page);  // @wrapper
  CHECK(memory != NULL);
  return memory;
}

static void arrays(void) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  field = calloc(2000, page);                                               // @named
  for (size_t i = 0; i < 2000; i++) ((volatile char*)field)[i * page] = 1;  // @both
  if (rank == 1) {
    char* memory = checked_malloc(3000);                                       // @unnamed
    for (size_t i = 0; i < 3000; i++) ((volatile char*)memory)[i * page] = 1;  // @one
    free(memory);
  }
  for (int round = 0; round < 50000; round++) {
    void* volatile temporary = malloc(1 << 20);  // @temporary
    free(temporary);
  }
}

static void mapped(void) {
  atexit(say_last_usage);
  if (rank == 1) {
    char* input = mmap(NULL, (size_t)file_pages * page, PROT_READ, MAP_SHARED, cold_file(), 0);
    CHECK(input != MAP_FAILED && madvise(input, (size_t)file_pages * page, MADV_RANDOM) == 0);
    say_usage("before");
    int sum = 0;
    for (size_t i = 0; i < file_pages; i++) sum += ((volatile char*)input)[i * page];  // @mapped
    say_usage("after");
    CHECK(sum == file_pages);
  }
  MPI_Barrier(WORLD);
}

static int touch_while_loader_is_held(struct dl_phdr_info* module, size_t length, void* memory) {
  for (size_t i = 0; i < (size_t)2 * planted; i++) ((volatile char*)memory)[i * page] = 1;  // @unattended
  return module != NULL && length > 0;
}

/// The recorder looks at the loaded modules before it empties a buffer, so it must wait for all of these.
static void unattended(void) {
  dl_iterate_phdr(touch_while_loader_is_held, fresh_pages((size_t)2 * planted));
}

MAIN(MPI_THREAD_FUNNELED, CASE(delay), CASE(burst), CASE(places), CASE(arrays), CASE(mapped),
     CASE(unattended))
