// What timing mesh elements costs: mesh_timing STEPS. Prints nanoseconds as JSON. An element's figure
// includes its part of ending the step, and elements are visited in another order than they were described.
// In the last STEPS steps each element does a little work, which is also timed as a whole, without timers.
#include <math.h>
#include <mpi.h>
#include <rankscope/mesh.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __x86_64__
#include <x86gprintrin.h>
#endif

enum { elements = 1 << 16, batch = 64 };
static uint64_t ids[elements];

static void read_clock(void) {
#ifdef __x86_64__
  (void)__rdtsc();
#else
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
#endif
}

static void read_clocks(void) {
  for (int index = 0; index < elements; ++index) {
    read_clock();
    read_clock();
  }
}

static void time_each(void) {
  for (int index = 0; index < elements; ++index) {
    rankscope_mesh_begin();
    rankscope_mesh_end(ids[index]);
  }
  rankscope_mesh_step();
}

static void time_batches(void) {
  for (int index = 0; index < elements; index += batch) {
    rankscope_mesh_begin();
    rankscope_mesh_end_batch(batch, ids + index);
  }
  rankscope_mesh_step();
}

static double cells[elements / batch][16];

static void work(int index) {
  double* cell = cells[index % (elements / batch)];
  for (int i = 0; i < 16; ++i) cell[i] = exp(-cell[i]);
}

static void work_untimed(void) {
  for (int index = 0; index < elements; ++index) work(index);
}

static void work_timed(void) {
  for (int index = 0; index < elements; ++index) {
    rankscope_mesh_begin();
    work(index);
    rankscope_mesh_end(ids[index]);
  }
  rankscope_mesh_step();
}

static double thread_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static double ns_each(void (*step)(void), int steps) {
  step();
  const double began = thread_ns();
  for (int index = 0; index < steps; ++index) step();
  return (thread_ns() - began) / steps / elements;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc != 2 || !rankscope_mesh_active()) {
    fprintf(stderr, "usage: rankscope record -- mpirun -n 1 mesh_timing STEPS\n");
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  const int steps = (int)strtol(argv[1], NULL, 10);
  for (uint64_t index = 0; index < elements; ++index) {
    rankscope_mesh_element(index * 1000003, 2, (double[]){(double)index, 0}, (double[]){1, 1}, 8);
    ids[index * 40503 % elements] = index * 1000003;
  }
  const double clocks = ns_each(read_clocks, steps);
  const double each = ns_each(time_each, steps);
  const double batched = ns_each(time_batches, steps);
  double untimed = 0;
  for (int step = 0; step < steps; ++step) {
    untimed += ns_each(work_untimed, 1) / steps;
    work_timed();
  }
  printf("{\"clocks\": %f, \"each\": %f, \"batched\": %f, \"untimed\": %f}\n", clocks, each, batched,
         untimed);
  MPI_Finalize();
}
