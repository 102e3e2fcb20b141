// Computes under a deep stack, and prints how much of the process's CPU time went to anything else.
//
// The loop only reads the clock, so a step of over a microsecond is an interruption. What is left of the
// CPU time after the short steps is that of interrupts and of other threads, however fast the core runs.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { stack_depth = 20, frame_bytes = 1024 };

static double read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

__attribute__((noinline)) static void work(int depth, double seconds) {
  volatile char frame[frame_bytes];
  frame[0] = 0;
  if (depth > 0) work(depth - 1, seconds);
  for (double last = read_clock(CLOCK_MONOTONIC); depth == 0 && seconds > 0;) {
    const double now = read_clock(CLOCK_MONOTONIC);
    if (now - last < 1e-6) seconds -= now - last;
    last = now;
  }
  frame[1] = frame[0];
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
  const double start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  work(stack_depth, seconds);
  printf("%.9f\n", read_clock(CLOCK_PROCESS_CPUTIME_ID) - start - seconds);
  MPI_Finalize();
  return 0;
}
