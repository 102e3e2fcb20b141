// A layer over MPI in which no process gets through the start, as under a launcher that does not suit it.
#include <mpi.h>
#include <signal.h>

static int fail(void) { return raise(SIGKILL); }

int MPI_Init(int* argc, char*** argv) { return fail(); }
int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) { return fail(); }
