// Two ranks that exchange 400 messages over a second or so, and are killed before they finalise.
#include <signal.h>

#include "cases.h"

static void ping_pong(void) {
  for (int i = 0; i < 400; i++) {
    if (i % 2 == rank)
      MPI_Send(NULL, 0, MPI_INT, 1 - rank, i, WORLD);
    else
      MPI_Recv(NULL, 0, MPI_INT, 1 - rank, i, WORLD, MPI_STATUS_IGNORE);
    if (i % 20 == 19) sleep_for(0.05);
  }
  MPI_Barrier(WORLD);
  raise(SIGKILL);
}

MAIN(MPI_THREAD_SINGLE, CASE(ping_pong))
