// One function has the page faults, and another takes the time. It prints what it counted itself.
#define _GNU_SOURCE
#include <dirent.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cases.h"

static struct rusage used(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return usage;
}

__attribute__((noipa)) static void spin(int rounds) {
  for (volatile int i = 0; i < rounds; i++) continue;
}

__attribute__((noipa)) static void touch(char* page) { *page = 1; }

static void faults(void) {
  char* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const long before = used().ru_minflt;
  for (const clock_t end = clock() + CLOCKS_PER_SEC; clock() < end;) {
    touch(page);
    madvise(page, 4096, MADV_DONTNEED);
    spin(100000);
  }
  fprintf(stderr, "faults %ld\n", used().ru_minflt - before);
}

static void descriptors(void) {
  DIR* folder = opendir("/proc/self/fd");
  for (const struct dirent* entry; (entry = readdir(folder)) != NULL;) {
    char target[256] = "";
    CHECK(readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) < 0 ||
          !strstr(target, "perf_event"));
  }
}

MAIN(MPI_THREAD_SINGLE, CASE(faults), CASE(descriptors))
