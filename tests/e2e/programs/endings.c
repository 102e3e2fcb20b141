// Ways for rank 1 of two to end badly, and mishaps that a job must survive.
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cases.h"

static void exchange(int times) {
  for (int i = 0, value = 0; i < times; i++)
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

// Returns on rank 1 only, when rank 0 is certainly inside a call that cannot end.
static void trap_rank_0(void) {
  exchange(10);
  int value = 0;
  if (rank == 0)
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 1, 1, 1, 2, WORLD, MPI_STATUS_IGNORE);  // @trapped
  else
    MPI_Recv(&value, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
}

static void announce_and_sleep(void) {
  printf("%d\n", getpid());
  fflush(stdout);
  sleep_for(600);
}

static void nothing(void) {}

static void sleeps(void) {
  trap_rank_0();
  announce_and_sleep();
}

static void aborts(void) {
  trap_rank_0();
  MPI_Abort(WORLD, 7);  // @abort
}

static int* volatile nowhere;

static void segfaults(void) {
  trap_rank_0();
  *nowhere = 1;  // @segfault
}

static void overflows(void) {
  trap_rank_0();
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
  limit.rlim_cur = 1 << 20;
  CHECK(setrlimit(RLIMIT_STACK, &limit) == 0);
  volatile char* large = __builtin_alloca(32 << 20);
  large[0] = 1;  // @overflow
}

static void runs_out_of_cpu_time(void) {
  trap_rank_0();
  raise(SIGXCPU);
}

// As libraries do that pass a signal on to whoever had it before them.
static void looks_at_sigterm(void) {
  struct sigaction action;
  CHECK(sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
  CHECK(signal(SIGTERM, SIG_IGN) == SIG_DFL);
  raise(SIGTERM);
}

static void aborts_beside_a_named_communicator(void) {
  MPI_Comm_set_name(WORLD, "all of us");
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Comm_set_name(copy, "ocean");
  int value = 0;
  if (rank == 0) MPI_Sendrecv_replace(&value, 1, MPI_INT, 1, 1, 1, 2, copy, MPI_STATUS_IGNORE);
  MPI_Recv(&value, 1, MPI_INT, 0, 1, copy, MPI_STATUS_IGNORE);
  MPI_Abort(WORLD, 42);
}

static void exits(void) {
  trap_rank_0();
  exit(3);
}

static void is_killed(void) {
  trap_rank_0();
  raise(SIGKILL);
}

static int kill_self(MPI_Comm comm, int key, void* value, void* state) { return raise(SIGKILL); }

static void is_killed_in_finalize(void) {
  exchange(11);
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, kill_self, &key, NULL);
  if (rank == 1) MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

// The calls all differ, so their log takes some megabytes.
static void many_calls(void) {
  for (int i = 0; i < 300000; i++) MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, i % 30000, WORLD);
  exchange(1);
}

// Set here, since MPI needs larger files to start.
static void limits_file_size(void) {
  const struct rlimit limit = {500000, 500000};
  CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
  many_calls();
}

// MPI needs its own descriptors, so only those of the trace's files are taken over.
static void reuses_descriptors(void) {
  FILE* own = tmpfile();
  for (int descriptor = 3; descriptor < 1024; descriptor++) {
    char link[64], target[4096] = "";
    sprintf(link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, target, sizeof target - 1) > 0 && strstr(target, ".trace/"))
      dup2(fileno(own), descriptor);
  }
  many_calls();
  CHECK(lseek(fileno(own), 0, SEEK_END) == 0);
}

static void close_all(void) {
  fflush(stdout);
  for (int descriptor = 3; descriptor < 1024; descriptor++) close(descriptor);
}

static void closes_descriptors(void) {
  exchange(1);
  atexit(close_all);
}

MAIN(MPI_THREAD_SINGLE, CASE(nothing), CASE(sleeps), CASE(aborts), CASE(segfaults), CASE(exits),
     CASE(overflows), CASE(runs_out_of_cpu_time), CASE(looks_at_sigterm),
     CASE(aborts_beside_a_named_communicator), CASE(is_killed), CASE(is_killed_in_finalize), CASE(many_calls),
     CASE(limits_file_size), CASE(reuses_descriptors), CASE(closes_descriptors))
