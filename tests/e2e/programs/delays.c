// Computation on known lines, for the sampler to find.

#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cases.h"

#define APART __attribute__((noipa))

/// Repeats a statement for that much CPU time, so that the number of samples does not depend on the load.
#define FOR_CPU_TIME(seconds, statement) \
  for (const double end = cpu_time() + (seconds); cpu_time() < end;) statement

#define SPIN(seconds) FOR_CPU_TIME(seconds, for (volatile int i = 0; i < 200000; ++i) continue)

static double cpu_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

APART static void refine(void) {
  SPIN(1.0);  // @delay
}

/// Each rank waits for the one before it, and the last begins to wait first.
static void relay(void) {
  MPI_Barrier(WORLD);
  if (rank == 0) {
    MEASURE("delay", refine());
  } else {
    sleep_for(0.01 * (size - 1 - rank));
    MEASURE("wait", MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE));
  }
  if (rank + 1 < size) MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, WORLD);
}

APART static void clear(char* bytes, size_t count) {
  FOR_CPU_TIME(0.4, memset(bytes, 1, count));  // @in_libc
}

APART static void prepare(void) {
  static char bytes[1 << 24];
  clear(bytes, sizeof bytes);  // @caller
}

static void nested(void) {
  if (rank == 0) prepare();
  MPI_Barrier(WORLD);
}

APART static void* worker(void* unused) {
  SPIN(0.6);
  return unused;
}

/// As OpenMP's do, the workers start after MPI_Init and never call MPI.
static void workers(void) {
  pthread_t threads[2];
  for (int i = 0; i < LENGTH(threads); ++i) CHECK(pthread_create(&threads[i], NULL, worker, NULL) == 0);
  for (int i = 0; i < LENGTH(threads); ++i) pthread_join(threads[i], NULL);
}

/// SA_RESTART restarts none of these calls: not even the read, since its socket has a time limit.
APART static void blocking(void) {
  int sockets[2];
  const struct timeval patience = {.tv_usec = 100};
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
  CHECK(setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0);
  for (int round = 0; round < 100; ++round) {
    char byte;
    SPIN(0.0001 * round);  // of all lengths, so that it cannot keep in step with the kernel's tick
    for (int i = 0; i < 20; ++i) CHECK(nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0);
    CHECK(poll(&(struct pollfd){sockets[0], POLLIN}, 1, 1) == 0);
    CHECK(read(sockets[0], &byte, 1) < 0 && errno == EAGAIN);
  }
}

static void try_perf(void) {
  struct perf_event_attr clock = {
      .type = PERF_TYPE_SOFTWARE, .size = sizeof clock, .exclude_kernel = 1, .exclude_hv = 1};
  puts(syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0) < 0 ? "forbidden" : "allowed");
}

MAIN(MPI_THREAD_FUNNELED, CASE(relay), CASE(nested), CASE(workers), CASE(blocking), CASE(try_perf))
