// More steps than a small trace can hold. A message's size tells its step, so a wrong match shows.
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <rankscope/rankscope.h>
#include <signal.h>
#include <unistd.h>

#include "cases.h"

enum { steps = 100000, sizes = 61, ahead = 3 };
static char inbox[ahead][sizes], outbox[sizes];
static int tags = 1, has_threads, has_states;

static void step(int number, MPI_Request* receive, int file) {
  const int other = 1 - rank;
  int found = 0;
  rankscope_phase_begin(number % 2 ? "odd" : "even");
  if (has_states) rankscope_state("parity", number % 2 ? "odd" : "even");
  MPI_Send(outbox, number % sizes, MPI_CHAR, other, number % tags, WORLD);  // @send
  MPI_Iprobe(other, 30000, WORLD, &found, MPI_STATUS_IGNORE);               // @poll
  MPI_Wait(receive, MPI_STATUS_IGNORE);                                     // @wait
  if (number + ahead < steps)
    MPI_Irecv(inbox[number % ahead], sizes, MPI_CHAR, number % 5 ? other : MPI_ANY_SOURCE,
              (number + ahead) % tags, WORLD, receive);
  if (number % 10 == 0) {
    MPI_Barrier(WORLD);                               // @barrier
    CHECK(pwrite(file, outbox, 1, number) == 1);      // @write
#pragma omp parallel num_threads(2) if (has_threads)  // @region
    __asm__ volatile("");
  }
  if (number == steps / 2 && has_threads) {
#pragma omp parallel num_threads(2)  // @uneven
    {
#pragma omp barrier
      if (omp_get_thread_num() == 1) sleep_for(0.2);
    }
  }
  rankscope_phase_end(number % 2 ? "odd" : "even");
}

static void plain(void) {
  MPI_Request receives[ahead];
  const int file = open(rank == 0 ? "first.dat" : "second.dat", O_CREAT | O_WRONLY, 0600);
  rankscope_phase_begin("all");
  for (int i = 0; i < ahead; ++i)
    MPI_Irecv(inbox[i], sizes, MPI_CHAR, 1 - rank, i % tags, WORLD, &receives[i]);
  for (int number = 0; number < steps; ++number) step(number, &receives[number % ahead], file);
  rankscope_phase_end("all");
  if (rank == 1) MEASURE("late", sleep_for(0.2));
  MPI_Barrier(WORLD);  // @last
}

static void hybrid(void) { has_threads = 1, plain(); }
static void states(void) { has_states = 1, plain(); }
static void many_tags(void) { tags = 20000, plain(); }

static void* send_to_nobody(void* unused) {
  for (int i = 0; i < 5000; ++i) MPI_Send(outbox, 1, MPI_CHAR, MPI_PROC_NULL, i, WORLD);  // @passing
  return unused;
}

static void passing_threads(void) {
  for (int i = 0; i < 100; ++i) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, send_to_nobody, NULL) == 0 && pthread_join(thread, NULL) == 0);
  }
}

__attribute__((noinline)) static void late_work(void) {
  for (int i = 0; i < 6000000; ++i) __asm__ volatile("");
}

static void two_halves(int is_new_stage) {
  for (int number = 0; number < 500; ++number) {
    MPI_Ssend(outbox, 1, MPI_CHAR, MPI_PROC_NULL, 0, WORLD);
    for (int i = 0; i < 1000; ++i)
      if (number >= 250 && is_new_stage)
        MPI_Recv(inbox, 1, MPI_CHAR, MPI_PROC_NULL, i, WORLD, MPI_STATUS_IGNORE);
      else
        MPI_Send(outbox, 1, MPI_CHAR, MPI_PROC_NULL, i, WORLD);
    if (number >= 250) late_work();
  }
}

static void slows_down(void) { two_halves(0); }
static void changes_stage(void) { two_halves(1); }

static void killed(void) {
  plain();
  if (rank == 1) sleep_for(0.1), raise(SIGKILL);
  MPI_Barrier(WORLD);  // @trapped
}

static void stuck(void) {
  plain();
  // With the tag of earlier messages, some of which have lost their receives with the middle.
  MPI_Recv(inbox, 1, MPI_CHAR, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);  // @stuck
}

MAIN(MPI_THREAD_SERIALIZED, CASE(passing_threads), CASE(plain), CASE(hybrid), CASE(states), CASE(many_tags),
     CASE(slows_down), CASE(changes_stage), CASE(killed), CASE(stuck))
