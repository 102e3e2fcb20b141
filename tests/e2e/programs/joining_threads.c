// Two threads of each of three ranks join the same two groups with the same tag, through communicators of
// their own. With LAYER, a profiling tool that has those calls return in another order on each rank.
#include <pthread.h>

#include "cases.h"

#ifdef LAYER
int MPI_Intercomm_create(MPI_Comm local, int leader, MPI_Comm peer, int other, int tag, MPI_Comm* made) {
  static _Atomic int turn;
  char name[MPI_MAX_OBJECT_NAME];
  int length, me;
  MPI_Comm_get_name(local, name, &length);
  MPI_Comm_rank(WORLD, &me);
  while (turn != atoi(name)) sleep_for(0.001);  // Intel MPI itself may hang if both are within it
  const int code = PMPI_Intercomm_create(local, leader, peer, other, tag, made);
  turn++;
  if (atoi(name) == me % 2) sleep_for(0.3);
  return code;
}
#else
static MPI_Comm locals[2], peers[2];

// Rank 0 faces ranks 1 and 2, whose leader is the last.
static void* join(void* number) {
  const int thread = (int)(long)number;
  MPI_Comm inter;
  char bytes[2] = "";
  MPI_Intercomm_create(locals[thread], rank > 0, peers[thread], rank > 0 ? 0 : 2, 7, &inter);
  for (int remote = 0; rank == 0 && remote < 2; remote++)
    MPI_Send(bytes, 1 + thread, MPI_CHAR, remote, thread, inter);
  if (rank > 0) MPI_Recv(bytes, 2, MPI_CHAR, 0, thread, inter, MPI_STATUS_IGNORE);
  return NULL;
}

static void at_once(void) {
  for (int thread = 0; thread < 2; thread++) {
    MPI_Comm_split(WORLD, rank > 0, 0, &locals[thread]);
    MPI_Comm_set_name(locals[thread], thread == 0 ? "0" : "1");
    MPI_Comm_dup(WORLD, &peers[thread]);
  }
  pthread_t second;
  pthread_create(&second, NULL, join, (void*)1);
  join(NULL);
  pthread_join(second, NULL);
}

MAIN(MPI_THREAD_MULTIPLE, CASE(at_once))
#endif
