// Known numbers of calls, faults and bytes, for probes to count. The argument chooses the case.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <rankscope/rankscope.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))
enum { page = 4096 };

static int rank;
static jmp_buf escape;
static volatile sig_atomic_t traps;
static _Atomic long total;

APART void work(int amount) { total += amount; }

APART static char* fresh_pages(int count) {
  char* pages = mmap(NULL, (size_t)count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, (size_t)count * page, MADV_NOHUGEPAGE);
  return pages;
}

APART static void touch(int count) {
  volatile char* pages = fresh_pages(count);
  for (long i = 0; i < count; ++i) pages[i * page] = 1;  // @touch
  work(1);
}

APART static void copy(int from, int to, int size) {
  static char bytes[10000];
  total += write(to, bytes, read(from, bytes, size));  // @copy
  work(1);
}

APART static void descend(int depth) {
  touch(10);
  if (depth > 0) descend(depth - 1);  // @descend
  work(1);
}

APART static void may_jump(int jumps) {
  if (jumps) longjmp(escape, 1);
  touch(7);
}

#ifdef __x86_64__
static int rounds = 3;
static inline __attribute__((always_inline)) void spin(void) {
  __asm__ volatile("1: decl %0; jnz 1b" : "+m"(rounds));
}

APART void call_then_spin(void) {
  fresh_pages(1);
  spin();
}
#endif

static void* worker(void* calls) {
  for (long i = 0; i < (long)calls; ++i) work(1);
  return NULL;
}

static void* deaf_worker(void* calls) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  return worker(calls);
}

static void count_trap(int signal) { traps += signal == SIGTRAP; }

static void planted(void) {
  const int from = open("/dev/zero", O_RDONLY), to = open("/dev/null", O_WRONLY);
  for (int step = 1; step <= 3; ++step) {
    rankscope_phase_begin("step");
    touch(1000 * step + rank);
    copy(from, to, 100 * step);
    rankscope_phase_end("step");
    MPI_Barrier(MPI_COMM_WORLD);  // @barrier
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void threads(void* (*function)(void*)) {
  for (long calls = 10; calls <= 30; calls += 10) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, (void*)calls);
    pthread_join(thread, NULL);
  }
}

static void jumps(void) {
  for (volatile int i = 0; i < 6; ++i)
    if (setjmp(escape) == 0) may_jump(i % 2 == 0);
}

static void touchy(void) {
  signal(SIGTRAP, count_trap);
  errno = EDOM;
  work(1);
  raise(SIGTRAP);
  work(1);
  printf("errno kept %d, traps %d\n", errno == EDOM, traps);
  fflush(stdout);
  int status = 0;
  if (fork() == 0) {
    work(1);
    execlp("echo", "echo", "child", NULL);
  }
  wait(&status);
  work(1);
  printf("status %d\n", status);
}

static void macros(void) {
  for (int step = 0; step < 4; ++step) {
    RANKSCOPE_PROBE("point", RANKSCOPE_VALUE("step", step), RANKSCOPE_VALUE("half", step / 2.0),
                    RANKSCOPE_VALUE("parity", step % 2 ? "odd" : "even"));
    RANKSCOPE_PROBE_BEGIN("pair", RANKSCOPE_VALUE("level", 10 * step));
    touch(50);
    RANKSCOPE_PROBE_END("pair", RANKSCOPE_VALUE("level", 11 * step));
  }
  RANKSCOPE_PROBE("bare");
  RANKSCOPE_PROBE("unsigned", RANKSCOPE_VALUE("most", UINT64_MAX), RANKSCOPE_VALUE("signed", UINT64_MAX / 2));
}

// MPI has next to nothing to do, but after a sleep the recorder asks the kernel how the time was spent.
static void after_sleep(void) {
  for (int i = 0; i < 64; ++i) {
    usleep(500);
    RANKSCOPE_PROBE_BEGIN("around");
    MPI_Barrier(MPI_COMM_SELF);
    RANKSCOPE_PROBE_END("around");
  }
}

static void files(void) {
  const int file = open("probed.out", O_WRONLY | O_CREAT, 0600);
  for (int size = 1; size <= 3; ++size) total += write(file, "abc", size);  // @write
  total += write(file, "abcd", 4);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* chosen = argv[1];
  if (strcmp(chosen, "planted") == 0) planted();
  if (strcmp(chosen, "calls") == 0) worker((void*)10);
  if (strcmp(chosen, "threads") == 0) threads(worker);
  if (strcmp(chosen, "deaf") == 0) threads(deaf_worker);
  if (strcmp(chosen, "recursion") == 0) descend(4), descend(2);
  if (strcmp(chosen, "jumps") == 0) jumps();
  if (strcmp(chosen, "touchy") == 0) touchy();
  if (strcmp(chosen, "macros") == 0) macros();
  if (strcmp(chosen, "sleep") == 0) after_sleep();
  if (strcmp(chosen, "files") == 0) files();
  if (strcmp(chosen, "killed") == 0) worker((void*)10), raise(SIGKILL);
  printf("rank %d: %ld\n", rank, total);
  MPI_Finalize();
}
