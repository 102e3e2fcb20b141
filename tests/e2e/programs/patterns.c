// Performs each pattern of the library ten times on nine ranks, or on as many of them as it needs. Each has
// a communicator of its own, and a phase of its name.
#include <rankscope/rankscope.h>

#include "cases.h"

enum { turns = 10, cells = 16, most_peers = 8, tag_task = 1, tag_stop = 2 };

static MPI_Comm comm;
static int me, members, turn;
static double out[cells], in[most_peers][cells];

static int within(int place) { return place >= 0 && place < members ? place : MPI_PROC_NULL; }
static void give(int to) { MPI_Send(out, cells, MPI_DOUBLE, to, 0, comm); }
static void take(int from) { MPI_Recv(in, cells, MPI_DOUBLE, from, 0, comm, MPI_STATUS_IGNORE); }

static void trade(int to, int from) {
  MPI_Sendrecv(out, cells, MPI_DOUBLE, to, 0, in, cells, MPI_DOUBLE, from, 0, comm, MPI_STATUS_IGNORE);
}

static void trade_with_all(const int* peers, int count) {
  MPI_Request requests[2 * most_peers];
  for (int i = 0; i < count; i++) MPI_Irecv(in[i], cells, MPI_DOUBLE, peers[i], 0, comm, &requests[i]);
  for (int i = 0; i < count; i++) MPI_Isend(out, cells, MPI_DOUBLE, peers[i], 0, comm, &requests[count + i]);
  MPI_Waitall(2 * count, requests, MPI_STATUSES_IGNORE);
}

static int on_torus(int rows, int columns) { return (me / 3 + rows + 3) % 3 * 3 + (me + columns + 3) % 3; }

static void all_to_all(void) {
  for (int step = 1; step < members; step++) trade((me + step) % members, (me + members - step) % members);
}

static void butterfly(void) {
  for (int bit = 1; bit < members; bit *= 2) trade(me ^ bit, me ^ bit);
}

static void halo1d(void) { trade_with_all((int[]){within(me - 1), within(me + 1)}, 2); }

static void halo2d(void) {
  trade_with_all((int[]){on_torus(-1, 0), on_torus(1, 0), on_torus(0, -1), on_torus(0, 1)}, 4);
}

static void halo3d(void) { trade_with_all((int[]){me ^ 4, me ^ 4, me ^ 2, me ^ 2, me ^ 1, me ^ 1}, 6); }

static void wavefront(void) {
  take(within(me - 3));
  if (me % 3 > 0) take(me - 1);
  give(within(me + 3));
  if (me % 3 < 2) give(me + 1);
}

static void transpose(void) {
  const int mirror = me % 3 * 3 + me / 3;
  if (mirror != me) trade(mirror, mirror);
}

static void master(void) {
  int tasks = 5 * turns;
  for (int worker = 1; worker < members; worker++, tasks--)
    MPI_Send(out, 1, MPI_DOUBLE, worker, tag_task, comm);
  for (int busy = members - 1; busy > 0; tasks--) {
    MPI_Status status;
    MPI_Recv(in, cells, MPI_DOUBLE, MPI_ANY_SOURCE, 0, comm, &status);
    MPI_Send(out, 1, MPI_DOUBLE, status.MPI_SOURCE, tasks > 0 ? tag_task : tag_stop, comm);
    if (tasks <= 0) busy--;
  }
}

static void worker(void) {
  for (MPI_Status status;; give(0)) {
    MPI_Recv(in, 1, MPI_DOUBLE, 0, MPI_ANY_TAG, comm, &status);
    if (status.MPI_TAG == tag_stop) return;
  }
}

static void master_worker(void) {
  if (turn == 0) (me == 0 ? master : worker)();
}

static void ring(void) { trade((me + 1) % members, (me + members - 1) % members); }
static void shift(void) { trade((me + 3) % members, (me + members - 3) % members); }
static void pairwise_exchange(void) { trade(1 - me, 1 - me); }

static void pipeline(void) {
  take(within(me - 1));
  give(within(me + 1));
}

static void binomial_broadcast(void) {
  for (int bit = members / 2; bit > 0; bit /= 2) {
    if (me % (2 * bit) == 0) give(me + bit);
    if (me % (2 * bit) == bit) take(me - bit);
  }
}

static void binomial_reduction(void) {
  for (int bit = 1; bit < members; bit *= 2) {
    if (me % (2 * bit) == 0) take(me + bit);
    if (me % (2 * bit) == bit) give(me - bit);
  }
}

static void linear_broadcast(void) {
  if (me > 0) take(0);
  for (int other = 1; me == 0 && other < members; other++) give(other);
}

static void linear_reduction(void) {
  if (me > 0) give(0);
  for (int other = 1; me == 0 && other < members; other++) take(other);
}

static void ping_pong(void) {
  if (me == 0) give(1);
  take(1 - me);
  if (me == 1) give(0);
}

static void persistent_halo2d(void) {
  static MPI_Request requests[8];
  const int peers[] = {on_torus(-1, 0), on_torus(1, 0), on_torus(0, -1), on_torus(0, 1)};
  for (int i = 0; turn == 0 && i < 4; i++) {
    MPI_Recv_init(in[i], cells, MPI_DOUBLE, peers[i], 0, comm, &requests[i]);
    MPI_Send_init(out, cells, MPI_DOUBLE, peers[i], 0, comm, &requests[4 + i]);
  }
  MPI_Startall(8, requests);
  MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; turn == turns - 1 && i < 8; i++) MPI_Request_free(&requests[i]);
}

/// In the seventh turn, rank 4 sends nothing to rank 5.
static void lossy_ring(void) {
  const int to = turn == 6 && me == 4 ? MPI_PROC_NULL : (me + 1) % members;
  const int from = turn == 6 && me == 5 ? MPI_PROC_NULL : (me + members - 1) % members;
  MPI_Sendrecv(out, 1, MPI_DOUBLE, to, 0, in, 1, MPI_DOUBLE, from, 0, comm, MPI_STATUS_IGNORE);  // @lossy
}

static void perform(const char* name, void (*pattern)(void), int ranks) {
  MPI_Comm_split(WORLD, rank < ranks ? 0 : MPI_UNDEFINED, rank, &comm);
  if (comm == MPI_COMM_NULL) return;
  me = rank;
  members = ranks;
  for (turn = 0; turn < turns; turn++) {
    rankscope_phase_begin(name);
    pattern();
    rankscope_phase_end(name);
  }
}

#define PERFORM(pattern, ranks) perform(#pattern, pattern, ranks)

static void library(void) {
  PERFORM(all_to_all, 5);
  PERFORM(butterfly, 8);
  PERFORM(halo1d, 6);
  PERFORM(halo2d, 9);
  PERFORM(halo3d, 8);
  PERFORM(wavefront, 9);
  PERFORM(transpose, 9);
  PERFORM(master_worker, 4);
  PERFORM(ring, 7);
  PERFORM(shift, 9);
  PERFORM(pairwise_exchange, 2);
  PERFORM(pipeline, 5);
  PERFORM(binomial_broadcast, 8);
  PERFORM(binomial_reduction, 8);
  PERFORM(linear_broadcast, 6);
  PERFORM(linear_reduction, 6);
  PERFORM(ping_pong, 2);
  PERFORM(persistent_halo2d, 9);
}

static void lossy(void) {
  PERFORM(halo2d, 9);
  PERFORM(lossy_ring, 9);
}

static void put_ring(void) {
  MPI_Win window;
  double* memory;
  MPI_Win_allocate(sizeof out, sizeof(double), MPI_INFO_NULL, WORLD, &memory, &window);
  for (turn = 0; turn < turns; turn++) {
    MPI_Win_fence(0, window);
    MPI_Put(out, cells, MPI_DOUBLE, (rank + 1) % 4, 0, cells, MPI_DOUBLE, window);  // @put
  }
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

MAIN(MPI_THREAD_SINGLE, CASE(library), CASE(lossy), CASE(put_ring))
