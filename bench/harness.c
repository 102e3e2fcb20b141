#define _GNU_SOURCE
#include "harness.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// About a millisecond: shorter than the drift, and far longer than reading the clock.
enum { steps_per_block = 1000 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static long peak_resident_bytes(void) {
  // getrusage would also count the process that this one replaced by exec.
  static const char key[] = "VmHWM:";
  long kibibytes = 0;
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  while (status && fgets(line, sizeof line, status)) {
    if (strncmp(line, key, strlen(key)) == 0) kibibytes = strtol(line + strlen(key), NULL, 10);
  }
  if (status) fclose(status);
  return kibibytes * 1024;
}

// A tracer may intercept the PMPI_ names too, so they are looked up in the MPI library itself. That is the
// one that defines PMPI_Get_version, which tracers have no reason to wrap.
static Mpi untraced_mpi(void) {
  Dl_info info;
  bool found = dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &info) != 0;
  void* library = found ? dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD) : NULL;
  if (!library) {
    fprintf(stderr, "error: --paired needs MPI as a shared library\n");
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  Mpi mpi;
  *(void**)&mpi.send = dlsym(library, "PMPI_Send");
  *(void**)&mpi.recv = dlsym(library, "PMPI_Recv");
  *(void**)&mpi.isend = dlsym(library, "PMPI_Isend");
  *(void**)&mpi.irecv = dlsym(library, "PMPI_Irecv");
  *(void**)&mpi.waitall = dlsym(library, "PMPI_Waitall");
  return mpi;
}

static double time_block(Workload workload, const Mpi* mpi, int rank, int ranks) {
  double start = now();
  for (int step = 0; step < steps_per_block; ++step) workload.step(mpi, rank, ranks);
  return now() - start;
}

int run_workload(int argc, char** argv, Workload workload) {
  long wanted_calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  bool paired = argc == 3 && strcmp(argv[2], "--paired") == 0;
  if (wanted_calls < 1 || argc != (paired ? 3 : 2)) {
    fprintf(stderr, "usage: %s CALLS [--paired]\n", argv[0]);
    return 2;
  }

  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const Mpi traced = {MPI_Send, MPI_Recv, MPI_Isend, MPI_Irecv, MPI_Waitall};
  const Mpi untraced = paired ? untraced_mpi() : traced;

  MPI_Barrier(MPI_COMM_WORLD);
  long calls = 0;
  double traced_s = 0;
  double untraced_s = 0;
  for (; calls < wanted_calls; calls += (long)steps_per_block * workload.calls_per_step) {
    traced_s += time_block(workload, &traced, rank, ranks);
    if (paired) untraced_s += time_block(workload, &untraced, rank, ranks);
  }
  double finished_at_s = now();
  MPI_Finalize();

  printf(
      "{\"calls\": %ld, \"traced_s\": %.6f, \"untraced_s\": %.6f, \"finished_at_s\": %.6f, "
      "\"peak_bytes\": %ld}\n",
      calls, traced_s, untraced_s, finished_at_s, peak_resident_bytes());
  return 0;
}
