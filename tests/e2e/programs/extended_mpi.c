// With LIBRARY, an MPI that has functions of its own: a layer over the real one. Otherwise, its user.
#define _GNU_SOURCE
#include <dlfcn.h>

#include "cases.h"

long MPIX_Meet(MPI_Comm comm, long a, long b, long c, long d, long e, long f, long g, long h);
int MPIX_Unused(void);
int MPIX_Query_novelty(void);

#ifdef LIBRARY
int PMPI_Comm_rank(MPI_Comm comm, int* result) {
  return ((int (*)(MPI_Comm, int*))dlsym(RTLD_NEXT, "PMPI_Comm_rank"))(comm, result);
}

long MPIX_Meet(MPI_Comm comm, long a, long b, long c, long d, long e, long f, long g, long h) {
  PMPI_Barrier(comm);
  return a + b + c + d + e + f + g + (h << 40);
}

int MPIX_Unused(void) { return 0; }
int MPIX_Query_novelty(void) { return 0; }
#else
static void novel(void) {
  if (MPIX_Query_novelty() != 0) MPIX_Unused();
  if (rank == 0) CHECK(MPIX_Meet(MPI_COMM_SELF, 1, 2, 3, 4, 5, 6, 7, 8) == 28 + (8L << 40));  // @meet
}

MAIN(MPI_THREAD_SINGLE, CASE(novel))
#endif
