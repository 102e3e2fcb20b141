// Uses the signals that the recorder borrows, and prints all that it sees of them.
#define _GNU_SOURCE
#include <mpi.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t handled, was_blocked;

/// Long enough for a timer's sample.
__attribute__((noipa)) void work(void) {
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 50;) continue;
}

static void count(int signal) {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  was_blocked = sigismember(&mask, signal);
  ++handled;
}

static void handler(void) {
  printf("was default %d\n", signal(SIGURG, count) == SIG_DFL);
  for (int i = 0; i < 10; ++i) work();
  raise(SIGURG);
  printf("handled %d, blocked %d\n", handled, was_blocked);
  struct sigaction action = {.sa_handler = count, .sa_flags = SA_RESETHAND | SA_NODEFER};
  sigaction(SIGURG, &action, &action);
  raise(SIGURG);
  raise(SIGURG);
  printf("was mine %d, handled %d, blocked %d\n", action.sa_handler == count, handled, was_blocked);
}

static void reset(void) {
  for (int number = 1; number < 32; ++number) signal(number, SIG_DFL);
  for (int i = 0; i < 10; ++i) work();
}

static void blocked(int with_handler) {
  const struct timespec moment = {0, 1000};
  sigset_t all, none, pending;
  sigfillset(&all);
  sigemptyset(&none);
  sigprocmask(SIG_BLOCK, &all, NULL);
  struct epoll_event event;
  int found = 0;
  work(), printf("sigtimedwait %d\n", sigtimedwait(&all, NULL, &moment));
  work(), printf("ppoll %d\n", ppoll(NULL, 0, &moment, &none));
  work(), printf("pselect %d\n", pselect(0, NULL, NULL, NULL, &moment, &none));
  work(), printf("epoll_pwait %d\n", epoll_pwait(epoll_create1(0), &event, 1, 1, &none));
  work(), sigpending(&pending), printf("pending %d\n", sigismember(&pending, SIGURG));
  work(), raise(SIGRTMIN), sigwait(&all, &found), printf("sigwait %d\n", found);
  work(), raise(SIGRTMIN), printf("sigwaitinfo %d\n", sigwaitinfo(&all, NULL));
  if (!with_handler) return;
  signal(SIGURG, count);
  work(), printf("ppoll with a handler %d\n", ppoll(NULL, 0, &moment, &none));
  work(), sigpending(&pending), raise(SIGURG), sigpending(&pending);
  printf("own pending %d\n", sigismember(&pending, SIGURG));
  work(), sigsuspend(&none), printf("handled %d\n", handled);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (strcmp(argv[1], "handler") == 0) handler();
  if (strcmp(argv[1], "reset") == 0) reset();
  if (strcmp(argv[1], "blocked") == 0) blocked(0);
  if (strcmp(argv[1], "blocked_handler") == 0) blocked(1);
  MPI_Finalize();
}
