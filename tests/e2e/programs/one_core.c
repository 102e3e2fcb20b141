// All ranks share one core. In each of 5 steps a rank has 2 elements, which take 10 ms of CPU time and 5 ms
// of sleep each. With "polls", it looks for a message after every 100 microseconds of that computation.
#define _GNU_SOURCE
#include <mpi.h>
#include <rankscope/mesh.h>
#include <sched.h>
#include <string.h>
#include <time.h>

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void compute(int polls) {
  for (int piece = 0; piece < 100; ++piece) {
    for (const double end = cpu_seconds() + 1e-4; cpu_seconds() < end;) continue;
    int found = 0;
    if (polls) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, core = sched_getcpu();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Bcast(&core, 1, MPI_INT, 0, MPI_COMM_WORLD);
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  sched_setaffinity(0, sizeof cores, &cores);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int id = 2 * rank; id < 2 * rank + 2; ++id) rankscope_mesh_element(id, 0, NULL, NULL, 0);
  for (int step = 0; step < 5; ++step) {
    for (int id = 2 * rank; id < 2 * rank + 2; ++id) {
      rankscope_mesh_begin();
      compute(strcmp(argv[1], "polls") == 0);
      nanosleep(&(struct timespec){0, 5000000}, NULL);
      rankscope_mesh_end(id);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    rankscope_mesh_step();
  }
  MPI_Finalize();
}
