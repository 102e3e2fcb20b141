// The dining philosophers, as threads without MPI. Each needs the forks on both sides to eat.
// With GUESTS, a butler lets only so many reach for forks at once, and they think five times as long.
//
//     philosophers SEATS [SECONDS [GUESTS]]

#include <pthread.h>
#include <rankscope/rankscope.h>
#include <semaphore.h>
#include <stdio.h>

#include "timing.h"

enum { most_seats = 1000 };
static const double thinking_seconds = 0.004, eating_seconds = 0.004;

typedef struct {
  pthread_t thread;
  pthread_mutex_t left_fork;
  int number;
  long meals;
} Seat;

static Seat table[most_seats];
static int seats, guests;
static sem_t butler;
static double closing_time;

/// Nobody holds one fork while waiting for the other, so the table cannot deadlock.
static void take_both(pthread_mutex_t* first, pthread_mutex_t* second) {
  for (;;) {
    pthread_mutex_lock(first);
    if (pthread_mutex_trylock(second) == 0) return;
    pthread_mutex_unlock(first);
    pthread_mutex_t* taken = second;
    second = first;
    first = taken;
  }
}

static void* dine(void* argument) {
  Seat* seat = argument;
  pthread_mutex_t* right_fork = &table[(seat->number + 1) % seats].left_fork;
  unsigned short random[3] = {(unsigned short)time(NULL), (unsigned short)seat->number, 0};
  char name[32];
  snprintf(name, sizeof name, "philosopher %d", seat->number);
  rankscope_entity(name);

  rankscope_state("doing", "thinking");
  while (now() < closing_time) {
    work_for_about(guests > 0 ? 5 * thinking_seconds : thinking_seconds, random);
    if (guests > 0) {
      rankscope_state("doing", "queueing");
      while (sem_wait(&butler) != 0) {  // a signal interrupts it
      }
    }
    rankscope_state("doing", "waiting");
    take_both(&seat->left_fork, right_fork);
    rankscope_state("doing", "eating");
    work_for_about(eating_seconds, random);
    rankscope_state("doing", "thinking");  // before a neighbour can begin to eat
    pthread_mutex_unlock(right_fork);
    pthread_mutex_unlock(&seat->left_fork);
    if (guests > 0) sem_post(&butler);
    ++seat->meals;
  }
  return NULL;
}

int main(int argc, char** argv) {
  double wanted = argc > 1 ? positive_number(argv[1]) : 0;
  double seconds = argc > 2 ? positive_number(argv[2]) : 5;
  double admitted = argc > 3 ? positive_number(argv[3]) : 0;
  if (argc > 4 || wanted < 2 || wanted > most_seats || seconds == 0 ||
      (argc > 3 && (admitted < 1 || admitted > most_seats))) {
    fprintf(stderr, "usage: philosophers SEATS [SECONDS [GUESTS]], with 2 to %d seats\n", most_seats);
    return 2;
  }
  seats = (int)wanted;
  guests = (int)admitted;
  sem_init(&butler, 0, (unsigned)guests);
  closing_time = now() + seconds;
  for (int i = 0; i < seats; ++i) {
    table[i].number = i;
    pthread_mutex_init(&table[i].left_fork, NULL);
  }
  for (int i = 0; i < seats; ++i) {
    if (pthread_create(&table[i].thread, NULL, dine, &table[i]) != 0) {
      fprintf(stderr, "cannot start thread %d\n", i);
      return 1;
    }
  }
  long meals = 0;
  for (int i = 0; i < seats; ++i) {
    pthread_join(table[i].thread, NULL);
    meals += table[i].meals;
  }
  printf("%d philosophers ate %ld meals\n", seats, meals);
  return 0;
}
