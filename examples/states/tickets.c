// Workers that share one server. Each fetches a ticket from rank 0, works on it, and comes back for the next.
// Once the server is busy all of the time, more workers only lengthen the queue.
//
//     mpirun -n WORKERS+1 tickets [SECONDS]

#include <mpi.h>
#include <rankscope/rankscope.h>
#include <stdio.h>

#include "timing.h"

enum { server = 0, no_more = -1 };
static const double serving_seconds = 0.004, working_seconds = 0.006;

static void serve(int workers, double seconds, unsigned short random[3]) {
  double closing_time = now() + seconds;
  long issued = 0;
  while (workers > 0) {
    MPI_Status asker;
    MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &asker);
    long ticket = now() < closing_time ? issued++ : no_more;
    if (ticket == no_more)
      --workers;
    else
      work_for_about(serving_seconds, random);
    MPI_Send(&ticket, 1, MPI_LONG, asker.MPI_SOURCE, 0, MPI_COMM_WORLD);
  }
  printf("the server issued %ld tickets\n", issued);
}

static void work(unsigned short random[3]) {
  for (;;) {
    long ticket = no_more;
    rankscope_state("worker", "waiting");
    MPI_Sendrecv(NULL, 0, MPI_BYTE, server, 0, &ticket, 1, MPI_LONG, server, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (ticket == no_more) break;
    rankscope_state("worker", "working");
    work_for_about(working_seconds, random);
  }
  rankscope_state("worker", NULL);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double seconds = argc > 1 ? positive_number(argv[1]) : 5;
  if (argc > 2 || seconds == 0 || size < 2) {
    if (rank == server) fprintf(stderr, "usage: mpirun -n RANKS tickets [SECONDS], on at least 2 ranks\n");
    MPI_Finalize();
    return 2;
  }
  unsigned short random[3] = {(unsigned short)time(NULL), (unsigned short)rank, 0};
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == server)
    serve(size - 1, seconds, random);
  else
    work(random);
  MPI_Finalize();
  return 0;
}
