#include "transport.h"

#include <mpi.h>
#include <stddef.h>
#include <time.h>

static void start(int* member, int* size) {
  int provided = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, member);
  MPI_Comm_size(MPI_COMM_WORLD, size);
}

/* It sleeps while it waits, since a slower member may need the core. */
static void gather(const char* own, int size, char* all, const int* counts, const int* offsets) {
  const long longest_nap_ns = 1000000;
  struct timespec nap = {0, 0};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgatherv(own, size, MPI_BYTE, all, counts, offsets, MPI_BYTE, MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;) {
    nanosleep(&nap, NULL);
    if (nap.tv_nsec < longest_nap_ns) nap.tv_nsec += 1000;
  }
}

static void end(void) { MPI_Finalize(); }

const struct rankscope_transport rankscope_transport_functions = {start, gather, end};
