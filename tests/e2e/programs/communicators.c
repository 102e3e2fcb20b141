// Messages on made communicators, on four ranks. Each message holds its sender's world rank, and its
// receiver prints "message SOURCE DESTINATION TAG".
#include "cases.h"

static void exchange(MPI_Comm comm, int to, int from, int tag) {
  int source = rank;
  MPI_Sendrecv_replace(&source, 1, MPI_INT, to, tag, from, tag, comm, MPI_STATUS_IGNORE);
  printf("message %d %d %d\n", source, rank, tag);
}

static void ring_then_free(MPI_Comm* comm, int tag) {
  if (*comm == MPI_COMM_NULL) return;
  int me, count;
  MPI_Comm_rank(*comm, &me);
  MPI_Comm_size(*comm, &count);
  exchange(*comm, (me + 1) % count, (me + count - 1) % count, tag);
  MPI_Comm_free(comm);
}

static void constructors(void) {
  MPI_Comm reversed, comm, row;
  MPI_Group world_group, scattered;
  MPI_Request request;
  int tag = 0;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  MPI_Comm_group(WORLD, &world_group);
  MPI_Group_incl(world_group, 3, (int[]){3, 0, 2}, &scattered);
  const int next = (size - rank) % size, previous = (2 * size - rank - 2) % size, me = size - 1 - rank;
  const int one = 1;

  MPI_Comm_dup(reversed, &comm);
  ring_then_free(&comm, tag++);
  MPI_Comm_dup_with_info(reversed, MPI_INFO_NULL, &comm);
  ring_then_free(&comm, tag++);
  MPI_Comm_idup(reversed, &comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  ring_then_free(&comm, tag++);
  MPI_Comm_create(WORLD, scattered, &comm);
  ring_then_free(&comm, tag++);
  if (rank != 1) MPI_Comm_create_group(WORLD, scattered, 0, &comm);
  ring_then_free(&comm, tag++);
  MPI_Comm_split_type(reversed, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
  ring_then_free(&comm, tag++);
  MPI_Cart_create(reversed, 2, (int[]){2, 2}, (int[]){1, 1}, 1, &comm);
  MPI_Cart_sub(comm, (int[]){1, 0}, &row);
  ring_then_free(&comm, tag++);
  ring_then_free(&row, tag++);
  MPI_Graph_create(reversed, 3, (int[]){1, 2, 3}, (int[]){1, 2, 0}, 0, &comm);
  ring_then_free(&comm, tag++);
  MPI_Dist_graph_create(reversed, 1, &me, &one, &next, &one, MPI_INFO_NULL, 0, &comm);
  ring_then_free(&comm, tag++);
  MPI_Dist_graph_create_adjacent(reversed, 1, &previous, &one, 1, &next, &one, MPI_INFO_NULL, 0, &comm);
  ring_then_free(&comm, tag++);
  exchange(MPI_COMM_SELF, 0, 0, tag++);
}

// The handle of the freed communicator is reused, the second time for other members and the third time
// for the same.
static void remade(void) {
  MPI_Comm comm;
  for (int round = 0; round < 3; round++) {
    MPI_Comm_split(WORLD, round == 0 ? rank % 2 : rank / 2, -rank, &comm);
    ring_then_free(&comm, round);
  }
}

// Rank 1 faces ranks 3, 2 and 0.
static void intercommunicators(void) {
  MPI_Comm side, inter, copy, merged;
  const int alone = rank == 1;
  MPI_Comm_split(WORLD, alone, -rank, &side);
  MPI_Intercomm_create(side, 0, WORLD, alone ? 3 : 1, 99, &inter);
  MPI_Comm_dup(inter, &copy);
  for (int remote = 0; remote < (alone ? 3 : 1); remote++) {
    exchange(inter, remote, remote, 0);
    exchange(copy, remote, remote, 1);
  }

  int value = rank;
  MPI_Bcast(&value, 1, MPI_INT, alone ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL, inter);
  CHECK(value == (alone ? 2 : rank));

  MPI_Intercomm_merge(inter, !alone, &merged);
  ring_then_free(&merged, 2);
}

MAIN(MPI_THREAD_SINGLE, CASE(constructors), CASE(remade), CASE(intercommunicators))
