// Jobs that spawn and connect to others. A message holds its sender's process id, and its receiver prints
// "message SENDER RECEIVER TAG".
#include <unistd.h>

#include "cases.h"

static MPI_Comm parent(void) {
  MPI_Comm comm;
  MPI_Comm_get_parent(&comm);
  return comm;
}

static MPI_Comm spawn(char* name, int count, MPI_Comm parents) {
  char self[4096] = "";
  CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
  MPI_Comm children;
  MPI_Comm_spawn(self, (char*[]){name, NULL}, count, MPI_INFO_NULL, 0, parents, &children,
                 MPI_ERRCODES_IGNORE);
  return children;
}

static void exchange(MPI_Comm comm, int to, int from, int tag) {
  int sender = getpid();
  MPI_Sendrecv_replace(&sender, 1, MPI_INT, to, tag, from, tag, comm, MPI_STATUS_IGNORE);
  printf("message %d %d %d\n", sender, getpid(), tag);
}

static void ring(MPI_Comm comm, int tag) {
  int me, count;
  MPI_Comm_rank(comm, &me);
  MPI_Comm_size(comm, &count);
  exchange(comm, (me + 1) % count, (me + count - 1) % count, tag);
}

// Two parents and two children, of whom the last is late.
static void merges(void) {
  const int is_child = parent() != MPI_COMM_NULL;
  MPI_Comm other = is_child ? parent() : spawn("merges", 2, WORLD), all, reversed;
  exchange(other, 1 - rank, 1 - rank, 0);
  ring(WORLD, 1);
  MPI_Intercomm_merge(other, is_child, &all);
  MPI_Comm_rank(all, &rank);
  MPI_Comm_split(all, rank == 1, -rank, &reversed);
  ring(reversed, 2);
  if (rank == 3) sleep_for(0.25);
  MEASURE("barrier", MPI_Barrier(all));  // @barrier
  MPI_Comm_free(&reversed);
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&other);
}

// Each parent spawns a child at the same time, and then another.
static void workers(void) {
  const int is_child = parent() != MPI_COMM_NULL;
  for (int round = 0; round < (is_child ? 1 : 2); round++) {
    MPI_Comm other = is_child ? parent() : spawn("workers", 1, MPI_COMM_SELF);
    exchange(other, 0, 0, 0);
    MPI_Comm_disconnect(&other);
  }
}

// Two children that have one parent connect to each other.
static void connects(void) {
  char port[MPI_MAX_PORT_NAME] = "";
  MPI_Comm others[2] = {parent(), MPI_COMM_NULL};
  int serves = 1;
  if (parent() == MPI_COMM_NULL) {
    for (serves = 1; serves >= 0; serves--) {
      others[serves] = spawn("connects", 1, WORLD);
      MPI_Send(&serves, 1, MPI_INT, 0, 9, others[serves]);
      if (serves) MPI_Recv(port, sizeof port, MPI_CHAR, 0, 9, others[1], MPI_STATUS_IGNORE);
    }
    MPI_Send(port, sizeof port, MPI_CHAR, 0, 9, others[0]);
  } else {
    MPI_Recv(&serves, 1, MPI_INT, 0, 9, parent(), MPI_STATUS_IGNORE);
    if (serves) {
      MPI_Open_port(MPI_INFO_NULL, port);
      MPI_Send(port, sizeof port, MPI_CHAR, 0, 9, parent());
      MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &others[1]);
    } else {
      MPI_Recv(port, sizeof port, MPI_CHAR, 0, 9, parent(), MPI_STATUS_IGNORE);
      MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &others[1]);
    }
    exchange(others[1], 0, 0, 0);
  }
  MPI_Comm_disconnect(&others[1]);
  MPI_Comm_disconnect(&others[0]);
}

MAIN(MPI_THREAD_SINGLE, CASE(merges), CASE(workers), CASE(connects))
