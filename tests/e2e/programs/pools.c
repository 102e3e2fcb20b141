// A large array of requests that is passed to MPI again and again, and changes in between.
#include "cases.h"

enum { capacity = 200, steps = 3000 };
static MPI_Request pool[capacity];
static int tags[capacity], count, next_tag, inbox[steps + 2 * capacity], outbox;

static void post(int place, int source) {
  tags[place] = next_tag++;
  MPI_Irecv(&inbox[tags[place]], 1, MPI_INT, source, tags[place], WORLD, &pool[place]);
}

static void complete_one(int place) {
  int index = -1, done = 0, indices[capacity];
  switch (rand() % 8) {
    case 0:
      MPI_Wait(&pool[place], MPI_STATUS_IGNORE);
      break;
    case 1:
      while (!done) MPI_Testany(count, pool, &index, &done, MPI_STATUS_IGNORE);
      break;
    case 2:
      MPI_Waitsome(count, pool, &done, indices, MPI_STATUSES_IGNORE);
      break;
    case 3:
      while (!done) MPI_Testsome(count, pool, &done, indices, MPI_STATUSES_IGNORE);
      break;
    default:
      MPI_Waitany(count, pool, &index, MPI_STATUS_IGNORE);
  }
  CHECK(pool[place] == MPI_REQUEST_NULL);
}

/// Fills the gap that a request has left.
static void replace(int place) {
  const int way = count > capacity / 2 ? rand() % 100 : 99;
  if (way == 0) {
    --count;
    memmove(&pool[place], &pool[place + 1], (count - place) * sizeof *pool);
    memmove(&tags[place], &tags[place + 1], (count - place) * sizeof *tags);
  } else if (way < 20) {
    pool[place] = pool[count - 1];
    tags[place] = tags[count - 1];
    post(count - 1, rank);
  } else if (way < 30) {
    int index = 0;
    MPI_Isend(&outbox, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &pool[place]);
    MPI_Waitany(count, pool, &index, MPI_STATUS_IGNORE);
    post(place, rank);
  } else {
    post(place, rank);
  }
}

/// Sends one message at a time to itself, and completes its receive before the next.
static void churn(void) {
  srand(1);
  for (; count < capacity; ++count) post(count, rank);
  for (int step = 0; step < steps; ++step) {
    const int place = rand() % count;
    int done = 0;
    if (step % 3 == 0) MPI_Testall(count, pool, &done, MPI_STATUSES_IGNORE);
    if (step % 50 == 0) {
      MPI_Cancel(&pool[place]);
    } else {
      MPI_Send(&outbox, 1, MPI_INT, rank, tags[place], WORLD);
    }
    complete_one(place);
    replace(place);
  }
  for (int place = 0; place < count; ++place) MPI_Cancel(&pool[place]);
  MPI_Waitall(count, pool, MPI_STATUSES_IGNORE);
}

/// Rank 0 has all that it asked of rank 1, and waits for rank 2, which sends nothing.
static void starve(int polls) {
  for (int tag = 0; tag < capacity && rank == 1; ++tag) MPI_Send(&outbox, 1, MPI_INT, 0, tag, WORLD);
  for (; count < capacity && rank == 0; ++count) post(count, 1);
  while (rank == 0) {
    int index = 0, done = !polls;
    if (!polls) MPI_Waitany(count, pool, &index, MPI_STATUS_IGNORE);
    while (!done) MPI_Testany(count, pool, &index, &done, MPI_STATUS_IGNORE);
    post(index, 2);
  }
  sleep_for(1000);
}

static void starved_wait(void) { starve(0); }
static void starved_poll(void) { starve(1); }

MAIN(MPI_THREAD_MULTIPLE, CASE(churn), CASE(starved_wait), CASE(starved_poll))
