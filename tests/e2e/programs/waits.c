// Planted waits. Each is measured under the name of its line's marker.
#include "cases.h"

static int value, result[8];

/// Brings the ranks together, then holds one of them back.
static void delay(int late_rank) {
  MPI_Barrier(WORLD);
  if (rank == late_rank) sleep_for(0.25);
}

static void send_late(const char* name) {
  delay(1);
  if (rank == 1) MEASURE(name, MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD));
}

static void late_senders(void) {
  MPI_Request request;
  MPI_Message message;
  MPI_Status status;

  send_late("recv");
  if (rank == 0) MEASURE("recv", MPI_Recv(result, 1, MPI_INT, 1, 0, WORLD, &status));  // @recv

  send_late("wait");
  if (rank == 0) {
    MPI_Irecv(result, 1, MPI_INT, 1, 0, WORLD, &request);
    MEASURE("wait", MPI_Wait(&request, &status));  // @wait
  }

  send_late("probe");
  if (rank == 0) {
    MEASURE("probe", MPI_Probe(1, 0, WORLD, &status));  // @probe
    MPI_Recv(result, 1, MPI_INT, 1, 0, WORLD, &status);
  }

  send_late("mprobe");
  if (rank == 0) {
    MEASURE("mprobe", MPI_Mprobe(1, 0, WORLD, &message, &status));  // @mprobe
    MPI_Mrecv(result, 1, MPI_INT, &message, &status);
  }
}

static void late_receiver(void) {
  delay(0);
  if (rank == 1) MEASURE("ssend", MPI_Ssend(&value, 1, MPI_INT, 0, 0, WORLD));  // @ssend
  if (rank == 0) MEASURE("ssend", MPI_Recv(result, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE));
}

// The message is matched at once, and taken late.
static void late_after_probe(void) {
  static char large[1 << 22];
  for (int blocks = 0; blocks < 2; blocks++) {
    MPI_Message message;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Barrier(WORLD);
    if (rank == 1 && blocks)
      MEASURE("mrecv", MPI_Send(large, sizeof large, MPI_CHAR, 0, 0, WORLD));  // @mrecv
    if (rank == 1 && !blocks)
      MEASURE("imrecv", MPI_Send(large, sizeof large, MPI_CHAR, 0, 0, WORLD));  // @imrecv
    if (rank != 0) continue;
    MPI_Mprobe(1, 0, WORLD, &message, MPI_STATUS_IGNORE);
    sleep_for(0.25);
    if (blocks) MEASURE("mrecv", MPI_Mrecv(large, sizeof large, MPI_CHAR, &message, MPI_STATUS_IGNORE));
    if (!blocks) MEASURE("imrecv", MPI_Imrecv(large, sizeof large, MPI_CHAR, &message, &request));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static void late_in_collectives(void) {
  delay(2);
  MEASURE("barrier", MPI_Barrier(WORLD));  // @barrier
  delay(0);
  MEASURE("allreduce", MPI_Allreduce(&value, result, 1, MPI_INT, MPI_SUM, WORLD));  // @allreduce
  delay(1);
  MEASURE("bcast", MPI_Bcast(&value, 1, MPI_INT, 1, WORLD));  // @bcast
  delay(0);
  MEASURE("reduce", MPI_Reduce(&value, result, 1, MPI_INT, MPI_SUM, 2, WORLD));  // @reduce
  delay(1);
  MEASURE("scan", MPI_Scan(&value, result, 1, MPI_INT, MPI_SUM, WORLD));  // @scan

  MPI_Request request;
  delay(2);
  MPI_Iallreduce(&value, result, 1, MPI_INT, MPI_SUM, WORLD, &request);
  MEASURE("iallreduce", MPI_Wait(&request, MPI_STATUS_IGNORE));  // @iallreduce
}

static void late_among_some(void) {
  MPI_Comm line, ends;
  MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
  delay(2);
  MEASURE("neighbours", MPI_Neighbor_allgather(&value, 1, MPI_INT, result, 1, MPI_INT, line));  // @neighbours

  MPI_Comm_split(WORLD, rank % 2, -rank, &ends);
  delay(2);
  MEASURE("split", MPI_Barrier(ends));  // @split
}

static void late_at_fence(void) {
  MPI_Win window;
  int* memory;
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  delay(1);
  MEASURE("fence", MPI_Win_fence(0, window));  // @fence
  MPI_Win_free(&window);
}

// On three ranks.
static void every_kind(void) {
  late_senders();
  late_receiver();
  late_in_collectives();
  late_among_some();
  late_at_fence();
}

static void compute_then_reduce(double seconds) {
  MEASURE("compute", sleep_for(seconds));
  MEASURE("step", MPI_Allreduce(&value, result, 1, MPI_INT, MPI_SUM, WORLD));  // @step
}

static void balanced(void) { compute_then_reduce(1.0); }

static void imbalanced(void) { compute_then_reduce(rank == 1 ? 1.0 : 0.25); }

MAIN(MPI_THREAD_SINGLE, CASE(every_kind), CASE(balanced), CASE(imbalanced), CASE(late_after_probe))
