// Threads of rank 0 send to rank 1 at the same time.
#include <pthread.h>
#include <stdint.h>

#include "cases.h"

enum { thread_count = 4, tag_count = 10000, batch_size = 500 };

static void run_threads(int count, void* (*body)(void*)) {
  pthread_t threads[thread_count];
  for (intptr_t i = 0; i < count; i++) CHECK(pthread_create(&threads[i], NULL, body, (void*)i) == 0);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

// Sleeping between tests leaves the cores to threads that have work.
static void complete(int count, MPI_Request* requests) {
  for (int done = 0; !done; sleep_for(1e-4)) MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
}

// Worker w has the tags that leave the remainder w. Handles freed after one batch go to any thread's next.
static void* exchange_batches(void* worker) {
  int values[batch_size];
  MPI_Request requests[batch_size];
  for (int first = (intptr_t)worker; first < tag_count; first += batch_size * thread_count) {
    for (int i = 0; i < batch_size; i++) {
      const int tag = first + i * thread_count;
      values[i] = rank == 0 ? tag : -1;
      if (rank == 0) MPI_Isend(&values[i], 1, MPI_INT, 1, tag, WORLD, &requests[i]);
      if (rank == 1) MPI_Irecv(&values[i], 1, MPI_INT, 0, tag, WORLD, &requests[i]);
    }
    complete(batch_size, requests);
    for (int i = 0; i < batch_size; i++) CHECK(values[i] == first + i * thread_count);
  }
  return NULL;
}

static void many_tags(void) { run_threads(thread_count, exchange_batches); }

static void* send_synchronously(void* worker) {
  MPI_Ssend(&rank, 1, MPI_INT, 1, 0, WORLD);
  return NULL;
}

// Neither send can return until both have been probed, so the two calls certainly overlap.
static void racing_sends(void) {
  if (rank == 0) {
    run_threads(2, send_synchronously);
    return;
  }
  MPI_Message messages[2];
  int value;
  for (int i = 0; i < 2; i++) MPI_Mprobe(0, 0, WORLD, &messages[i], MPI_STATUS_IGNORE);
  for (int i = 0; i < 2; i++) MPI_Mrecv(&value, 1, MPI_INT, &messages[i], MPI_STATUS_IGNORE);
}

static MPI_Request handed_over;

static void* wait_for_handed_over(void* worker) {
  MPI_Wait(&handed_over, MPI_STATUS_IGNORE);
  return NULL;
}

static void hand_over(void) {
  int value = 0;
  if (rank == 0) MPI_Issend(&value, 1, MPI_INT, 1, 0, WORLD, &handed_over);
  if (rank == 1) MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &handed_over);
  run_threads(1, wait_for_handed_over);
}

MAIN(MPI_THREAD_MULTIPLE, CASE(many_tags), CASE(racing_sends), CASE(hand_over))
