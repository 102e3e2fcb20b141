// Rank 0 polls for messages that rank 1 sends late, and reports how often it polled.
#include "cases.h"

static int values[2];
static MPI_Request requests[2];
static long polls;

static void poll_late_sender(double delay, int messages, void (*poll)(void)) {
  MPI_Barrier(WORLD);
  if (rank == 1) {
    MEASURE("delay", sleep_for(delay));
    for (int tag = 0; tag < messages; tag++) {
      if (tag > 0) sleep_for(0.05);  // so that the first request is tested when it is over
      MPI_Send(values, 1, MPI_INT, 0, tag, WORLD);
    }
  } else {
    const clock_t start = clock();
    MEASURE("polling", poll());
    fprintf(stderr, "polls %ld\nprocessor_s %.6f\n", polls, (double)(clock() - start) / CLOCKS_PER_SEC);
  }
}

static void post(int tag) { MPI_Irecv(&values[tag], 1, MPI_INT, 1, tag, WORLD, &requests[tag]); }

static void spin_on_test(void) {
  post(0);
  for (int done = 0; !done; polls++) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);  // @test
}

static void spin_on_iprobe(void) {
  for (int found = 0; !found; polls++) MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);  // @iprobe
  MPI_Recv(values, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void spin_on_two(void) {
  post(0);
  post(1);
  for (int first = 0, second = 0; !first || !second; polls += 2) {
    MPI_Test(&requests[0], &first, MPI_STATUS_IGNORE);   // @first
    MPI_Test(&requests[1], &second, MPI_STATUS_IGNORE);  // @second
  }
}

static void work_between_tests(void) {
  double worked = 0;
  post(0);
  for (int done = 0; !done; polls++) {
    const double start = now();
    while (now() < start + 1e-3) continue;
    worked += now() - start;
    MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
  }
  fprintf(stderr, "worked_s %.6f\n", worked);
}

/// Rank 0 keeps a pool of receives posted. Each message comes after a failed poll of them all.
static void poll_pool(int count) {
  static MPI_Request pool[1000];
  static int inbox[LENGTH(pool)];
  enum { messages = 2000 };
  for (int i = 0; i < count && rank == 0; i++) MPI_Irecv(inbox + i, 1, MPI_INT, 1, 0, WORLD, pool + i);
  for (int i = 0; i < messages && rank == 0; i++) {
    int index, done;
    MPI_Testany(count, pool, &index, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Send(values, 1, MPI_INT, 1, 1, WORLD);
    MPI_Waitany(count, pool, &index, MPI_STATUS_IGNORE);
    MPI_Irecv(inbox + index, 1, MPI_INT, 1, 0, WORLD, pool + index);
  }
  for (int i = 0; i < messages && rank == 1; i++) {
    MPI_Recv(values, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(values, 1, MPI_INT, 0, 0, WORLD);
  }
  for (int i = 0; i < count && rank == 1; i++) MPI_Send(values, 1, MPI_INT, 0, 0, WORLD);
  for (int i = 0; i < count && rank == 0; i++) MPI_Wait(pool + i, MPI_STATUS_IGNORE);
}

static void small_pool(void) { poll_pool(10); }
static void large_pool(void) { poll_pool(1000); }
static void test(void) { poll_late_sender(2.0, 1, spin_on_test); }
static void iprobe(void) { poll_late_sender(0.5, 1, spin_on_iprobe); }
static void in_turn(void) { poll_late_sender(0.5, 2, spin_on_two); }
static void overlapped(void) { poll_late_sender(0.5, 1, work_between_tests); }

MAIN(MPI_THREAD_SINGLE, CASE(test), CASE(iprobe), CASE(in_turn), CASE(overlapped), CASE(small_pool),
     CASE(large_pool))
