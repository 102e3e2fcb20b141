// Every collective, on three ranks. Blocks hold two ints; in the "v" and "w" forms rank r's holds r + 1.
#include "cases.h"

enum { root_rank = 1 };

static int out[16], in[16];
static const int counts[] = {1, 2, 3}, offsets[] = {0, 4, 8}, byte_offsets[] = {0, 16, 32};
static int nonblocking;

#define EITHER(blocking_call, nonblocking_call, ...) \
  do {                                               \
    MPI_Request request;                             \
    if (nonblocking) {                               \
      nonblocking_call(__VA_ARGS__, &request);       \
      MPI_Wait(&request, MPI_STATUS_IGNORE);         \
    } else {                                         \
      blocking_call(__VA_ARGS__);                    \
    }                                                \
  } while (0)

static void neighbourhoods(void) {
  MPI_Comm ring;
  MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
  const int twos[] = {2, 2};
  const MPI_Aint places[] = {0, 16};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT};
  EITHER(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, out, 2, MPI_INT, in, 2, MPI_INT, ring);
  EITHER(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, out, 2, MPI_INT, in, twos, offsets, MPI_INT,
         ring);
  EITHER(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, ring);
  EITHER(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, out, twos, offsets, MPI_INT, in, twos, offsets,
         MPI_INT, ring);
  EITHER(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, out, twos, places, types, in, twos, places, types,
         ring);
}

static void blocking(void) {
  const int mine = rank + 1, mines[] = {mine, mine, mine};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
  EITHER(MPI_Barrier, MPI_Ibarrier, WORLD);
  EITHER(MPI_Bcast, MPI_Ibcast, out, 2, MPI_INT, root_rank, WORLD);
  EITHER(MPI_Gather, MPI_Igather, out, 2, MPI_INT, in, 2, MPI_INT, root_rank, WORLD);
  EITHER(MPI_Gatherv, MPI_Igatherv, out, mine, MPI_INT, in, counts, offsets, MPI_INT, root_rank, WORLD);
  EITHER(MPI_Scatter, MPI_Iscatter, out, 2, MPI_INT, in, 2, MPI_INT, root_rank, WORLD);
  EITHER(MPI_Scatterv, MPI_Iscatterv, out, counts, offsets, MPI_INT, in, mine, MPI_INT, root_rank, WORLD);
  EITHER(MPI_Reduce, MPI_Ireduce, out, in, 2, MPI_INT, MPI_SUM, root_rank, WORLD);
  EITHER(MPI_Allreduce, MPI_Iallreduce, out, in, 2, MPI_INT, MPI_SUM, WORLD);
  EITHER(MPI_Allgather, MPI_Iallgather, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
  EITHER(MPI_Allgatherv, MPI_Iallgatherv, out, mine, MPI_INT, in, counts, offsets, MPI_INT, WORLD);
  EITHER(MPI_Alltoall, MPI_Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
  EITHER(MPI_Alltoallv, MPI_Ialltoallv, out, mines, offsets, MPI_INT, in, counts, offsets, MPI_INT, WORLD);
  EITHER(MPI_Alltoallw, MPI_Ialltoallw, out, mines, byte_offsets, types, in, counts, byte_offsets, types,
         WORLD);
  EITHER(MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
  EITHER(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, WORLD);
  EITHER(MPI_Scan, MPI_Iscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
  EITHER(MPI_Exscan, MPI_Iexscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
  neighbourhoods();
}

static void immediate(void) {
  nonblocking = 1;
  blocking();
}

// The same blocks, with nonsense in every argument that MPI does not look at.
static void ignored_arguments(void) {
  const MPI_Datatype none = MPI_DATATYPE_NULL, types[] = {MPI_INT, MPI_INT, MPI_INT};
  const int twos[] = {2, 2, 2};
  if (rank == root_rank) {
    MPI_Gather(MPI_IN_PLACE, 99, none, in, 2, MPI_INT, root_rank, WORLD);
    MPI_Gatherv(MPI_IN_PLACE, 99, none, in, counts, offsets, MPI_INT, root_rank, WORLD);
    MPI_Scatter(out, 2, MPI_INT, MPI_IN_PLACE, 99, none, root_rank, WORLD);
    MPI_Scatterv(out, counts, offsets, MPI_INT, MPI_IN_PLACE, 99, none, root_rank, WORLD);
    MPI_Reduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, root_rank, WORLD);
  } else {
    MPI_Gather(out, 2, MPI_INT, NULL, 99, none, root_rank, WORLD);
    MPI_Gatherv(out, rank + 1, MPI_INT, NULL, NULL, NULL, none, root_rank, WORLD);
    MPI_Scatter(NULL, 99, none, in, 2, MPI_INT, root_rank, WORLD);
    MPI_Scatterv(NULL, NULL, NULL, none, in, rank + 1, MPI_INT, root_rank, WORLD);
    MPI_Reduce(out, NULL, 2, MPI_INT, MPI_SUM, root_rank, WORLD);
  }
  MPI_Allgather(MPI_IN_PLACE, 99, none, in, 2, MPI_INT, WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 99, none, in, counts, offsets, MPI_INT, WORLD);
  MPI_Alltoall(MPI_IN_PLACE, 99, none, in, 2, MPI_INT, WORLD);
  MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, none, in, twos, offsets, MPI_INT, WORLD);
  MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, in, twos, byte_offsets, types, WORLD);
}

MAIN(MPI_THREAD_SINGLE, CASE(blocking), CASE(immediate), CASE(ignored_arguments))
