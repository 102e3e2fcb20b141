// Time of which samples show nothing: asleep, and in the kernel.
#include <sys/mman.h>
#include <unistd.h>

#include "cases.h"

enum { steps = 10, page = 4096, pages = 256 };

__attribute__((noinline)) static void doze(void) {
  usleep(80000);  // @doze
  __asm__ volatile("");
}

__attribute__((noinline)) static void touch(void) {
  for (const double end = MPI_Wtime() + 0.08; MPI_Wtime() < end;) {
    volatile char* fresh = mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < pages; i++) fresh[i * page] = 1;  // @touch
    munmap((void*)fresh, pages * page);
  }
}

static void run(void (*step)(void), int who) {
  for (int i = 0; i < steps; i++) {
    if (who < 0 || rank == who) step();
    MPI_Barrier(WORLD);
  }
}

static void all_sleep(void) { run(doze, -1); }
static void one_sleeps(void) { run(doze, 1); }
static void all_fault(void) { run(touch, -1); }

MAIN(MPI_THREAD_SINGLE, CASE(all_sleep), CASE(one_sleeps), CASE(all_fault))
