// Main loops of many shapes. Each makes 40 trips, but the calls alone would suggest another number for most.
#include "cases.h"

static double value;
// Not static, so that the compiler does not know them.
int steps = 40, stages = 12, every = 8;

static void compute(void) { sleep_for(2e-3); }

static void swap(int tag) {
  MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, (rank + 1) % size, tag, (rank + size - 1) % size, tag, WORLD,
                       MPI_STATUS_IGNORE);
}

static void sum(void) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, WORLD);  // @sum
}

__attribute__((noinline)) static void halo(void) {
  for (int neighbour = 0; neighbour < stages; ++neighbour) swap(neighbour);
  value += 1;
}

static void output_last(void) {
  for (int step = 0; step < steps; ++step) {
    swap(0);
    if (step % 4 == 3) sum();
  }
}

static void output_first(void) {
  for (int step = 0; step < steps; ++step) {
    if (step % 4 == 0) sum();
    swap(0);
  }
}

/// The same, as an optimiser may arrange it.
static void threaded(void) {
  for (int step = 0;;) {
    sum();
    do {
      swap(0);
      if (++step == steps) return;
    } while (step % 4 != 0);
  }
}

static void entered_twice(void) {
  int step = 0;
  if (every < 0) goto exchange;
  do {
    sum();
  exchange:
    swap(0);
  } while (++step < steps);
}

static void checks_now_and_then(void) {
  for (int step = 1;; ++step) {
    swap(0);
    if (step % every != 0) continue;
    sum();
    if (step >= steps) break;
  }
}

static void fixed_stages(void) {
  for (int step = 0; step < steps; ++step) {
    for (int stage = 0; stage < stages; ++stage) swap(0);
    sum();
  }
}

static void constant_stages(void) {
  for (int step = 0; step < 40; ++step) {
    for (int stage = 0; stage < 25; ++stage) swap(0);
    sum();
  }
}

static void solver(void) {
  for (int step = 0; step < steps; ++step) {
    int round = 0;
    do {
      swap(0);
      sum();
    } while (++round < 3 + step * 7 % 5);
    if (every > 1) MPI_Barrier(WORLD);  // @step
  }
}

static void either_or(void) {
  for (int step = 0; step < steps; ++step) {
    if (step * step % 7 == 2)
      sum();
    else
      swap(0);
  }
}

static void only_a_halo(void) {
  for (int step = 0; step < steps; ++step) {
    compute();
    halo();
  }
}

static void rebuilds(void) {
  for (int step = 0; step < steps; ++step) {
    compute();
    if (step * step % 11 == 3)
      sum();
    else
      halo();
  }
}

static void switches(void) {
  for (int step = 0; step < steps; ++step) {
    switch (step * 5 % 7) {
      case 0:
        swap(0);
        break;
      case 1:
        sum();
        break;
      case 2:
        MPI_Barrier(WORLD);
        break;
      case 3:
        MPI_Bcast(&value, 1, MPI_DOUBLE, 0, WORLD);
        break;
      case 4:
        swap(1);
        swap(2);
        break;
      default:
        MPI_Scan(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    }
  }
}

static void checks_errors(void) {
  for (int step = 0; step < steps; ++step) {
    for (int stage = 0; stage < stages; ++stage)
      if (MPI_Barrier(WORLD) != MPI_SUCCESS) return;
    if (MPI_Bcast(&value, 1, MPI_DOUBLE, 0, WORLD) != MPI_SUCCESS) abort();
  }
}

static void three_dimensions(void) {
  for (int step = 0; step < steps; ++step) {
    compute();
    for (int dimension = 0; dimension < 3; ++dimension) swap(dimension);
  }
}

static void unrolled(void) {
#pragma GCC unroll 4
  for (int step = 0; step < 40; ++step) sum();
}

/// Nothing shows where one of its 10 steps ends, so the stages are the iterations.
static void only_stages(void) {
  for (int step = 0; step < steps / 4; ++step) {
    for (int stage = 0; stage < every / 2; ++stage) swap(0);
    if (step % 2 == 1) sum();
  }
}

/// Only every eighth step shows where it ends.
static void rare_output(void) {
  for (int step = 0; step < steps; ++step) {
    for (int round = 0; round < 3 + step * 7 % 5 + step / 8; ++round) swap(0);
    if (step % every == every - 1) sum();
  }
}

/// The time loop is one of the commands that a script gives.
static void commands(void) {
  for (int command = 0; command < stages; ++command) {
    MPI_Bcast(&value, 1, MPI_DOUBLE, 0, WORLD);
    if (command == every) only_a_halo();
  }
}

MAIN(MPI_THREAD_SINGLE, CASE(output_last), CASE(output_first), CASE(threaded), CASE(entered_twice),
     CASE(checks_now_and_then), CASE(fixed_stages), CASE(constant_stages), CASE(solver), CASE(either_or),
     CASE(only_a_halo), CASE(rebuilds), CASE(switches), CASE(checks_errors), CASE(three_dimensions),
     CASE(unrolled), CASE(only_stages), CASE(commands), CASE(rare_output))
