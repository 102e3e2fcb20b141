// Calls that reach MPI through the program's own wrappers, or through a library.
#include "cases.h"

void library_barrier(void);
void library_stages(void (*work)(void));

__attribute__((noipa)) static void reduce_base(double* value) {
  MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_DOUBLE, MPI_SUM, WORLD);  // @base
}

__attribute__((noipa)) static double total(double value) {
  reduce_base(&value);
  return value;
}

static void nap(double seconds) { sleep_for(rank == 1 ? seconds : 0); }

/// The two calls lie equally deep in the stack.
static void wrapped(void) {
  for (int step = 0; step < 3; step++) {
    nap(0.01);
    total(1);  // @first
    nap(0.02);
    total(2);  // @second
  }
}

__attribute__((noipa)) static void exchange(void) {
  int value = 0;
  MPI_Request request;
  MPI_Ibcast(&value, 1, MPI_INT, 1, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // @exchange
  CHECK(value == 0);
}

/// A step has no call of its own.
static void stages(void) {
  for (int step = 0; step < 8; step++) {
    nap(0.005);
    exchange();  // @predictor
    nap(0.005);
    exchange();  // @corrector
  }
}

__attribute__((noipa)) static void with_room(int bytes) {
  volatile char room[bytes];
  room[0] = 1;
  MPI_Barrier(WORLD);
  CHECK(room[0] == 1);
}

__attribute__((noipa)) static void rising(int bytes) { with_room(bytes); }
__attribute__((noipa)) static void falling(int bytes) { with_room(bytes); }

static void growing(void) {
  for (int bytes = 1; bytes < 100000; bytes *= 3) {
    rising(bytes);
    falling(bytes);
    falling(100000 - bytes);
  }
}

__attribute__((noipa)) static void walk(int depth) {
  if (depth == 0) {
    MPI_Barrier(MPI_COMM_SELF);
    return;
  }
  walk(depth - 1);
  walk(depth - 1);
}

static void recursive(void) { walk(14); }

static void library(void) {
  nap(0.05);
  library_barrier();  // @library
}

static void late(void) { sleep_for(0.1 * rank); }

static void library_twice(void) { library_stages(late); }

MAIN(MPI_THREAD_SINGLE, CASE(wrapped), CASE(stages), CASE(growing), CASE(recursive), CASE(library),
     CASE(library_twice))
