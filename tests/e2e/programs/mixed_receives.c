// The nth message has n bytes. Tags 1 and 2 mix calls of which EZTrace has the peer and tag with those of
// which it has not.
#include "cases.h"

static char buffer[8], other[8];

static void send(int bytes, int tag) { MPI_Send(buffer, bytes, MPI_BYTE, 1 - rank, tag, WORLD); }
static void receive(int tag) { MPI_Recv(buffer, 8, MPI_BYTE, 1 - rank, tag, WORLD, MPI_STATUS_IGNORE); }

static void mixed(void) {
  MPI_Request request;
  if (rank == 0) {
    send(1, 1), send(2, 1), send(3, 0);
    receive(2);
    MPI_Irecv(buffer, 8, MPI_BYTE, 1, 2, WORLD, &request);
  } else {
    MPI_Irecv(other, 8, MPI_BYTE, 0, 1, WORLD, &request);
    receive(1), receive(0);
    MPI_Sendrecv(buffer, 4, MPI_BYTE, 0, 2, NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    send(5, 2);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

MAIN(MPI_THREAD_SINGLE, CASE(mixed))
