// Planted waits in one-sided epochs, constructors and partitioned messages, on two ranks. In each, the call
// of rank 0 that is measured as "waits" is held up until rank 1 enters the one that is measured as
// "releases".
#include "cases.h"
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

static MPI_Win window;
static MPI_Group other;
static long values[100];

static void open_window(void) {
  long* memory;
  MPI_Group all;
  const int peer = 1 - rank;
  MPI_Win_allocate(sizeof values, sizeof *values, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 1, &peer, &other);
}

static void put(int target) {
  MPI_Put(values, LENGTH(values), MPI_LONG, target, 0, LENGTH(values), MPI_LONG, window);
}

static void delay(void) {
  MPI_Barrier(WORLD);
  if (rank == 1) sleep_for(0.25);
}

/// Both ranks make the same call.
#define MEET(statement) MEASURE(rank == 0 ? "waits" : "releases", statement)

static void access_epoch(void) {
  MPI_Win_start(other, 0, window);
  put(1 - rank);
}

static void late_post(void) {
  open_window();
  delay();
  if (rank == 0) {
    MEASURE("waits", (access_epoch(), MPI_Win_complete(window)));
  } else {
    MEASURE("releases", MPI_Win_post(other, 0, window));
    MPI_Win_wait(window);
  }
  MPI_Win_free(&window);
}

static void end_exposure(int polls) {
  for (int done = 0; polls && !done;) MPI_Win_test(window, &done);
  if (!polls) MPI_Win_wait(window);
}

static void complete_late(int polls) {
  open_window();
  if (rank == 0) MPI_Win_post(other, 0, window);
  if (rank == 1) access_epoch();
  delay();
  MEET(rank == 0 ? end_exposure(polls) : (void)MPI_Win_complete(window));
  MPI_Win_free(&window);
}

static void early_wait(void) { complete_late(0); }
static void early_polls(void) { complete_late(1); }

/// The flush makes an MPI that puts off locking do it.
static void take_lock(int target) {
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
  MPI_Get(values, 1, MPI_LONG, target, 0, 1, MPI_LONG, window);
  MPI_Win_flush(target, window);
}

static void held_lock(void) {
  open_window();
  if (rank == 1) take_lock(0);
  delay();
  if (rank == 0) MEASURE("waits", take_lock(0));
  MEASURE(rank == 0 ? "done" : "releases", MPI_Win_unlock(0, window));
  MPI_Win_free(&window);
}

static void absent_target(void) {
  open_window();
  delay();
  if (rank == 0) {
    sleep_for(0.05);
    MEASURE("waits", (take_lock(1), MPI_Win_unlock(1, window)));
  }
  MEASURE(rank == 0 ? "done" : "releases", MPI_Barrier(WORLD));
  MPI_Win_free(&window);
}

static void new_window(void) {
  delay();
  MEET(open_window());
  MPI_Win_free(&window);
}

static void split(void) {
  MPI_Comm made;
  delay();
  MEET(MPI_Comm_split(WORLD, 0, 0, &made));
}

static void from_group(void) {
  MPI_Comm made;
  MPI_Group all;
  MPI_Comm_group(WORLD, &all);
  delay();
  MEET(MPI_Comm_create_group(WORLD, all, 0, &made));
}

static void joined_groups(void) {
  MPI_Comm made;
  delay();
  MEET(MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - rank, 0, &made));
}

static void persistent(void) {
  MPI_Request request;
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
  MPI_Allreduce_init(values, values + 1, 1, MPI_LONG, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
#else
  MPIX_Allreduce_init(values, values + 1, 1, MPI_LONG, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
#endif
  delay();
  MEET((MPI_Start(&request), MPI_Wait(&request, MPI_STATUS_IGNORE)));
  MPI_Request_free(&request);
}

/// A plain message with the same tag is received first, though it is sent after the partitioned one is
/// started.
static void partitions(void) {
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
  MPI_Request request;
  if (rank == 1) {
    MPI_Psend_init(values, 2, 4, MPI_LONG, 0, 5, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Send(values + 50, 1, MPI_LONG, 0, 5, WORLD);
    MPI_Pready(0, request);
  } else {
    MPI_Precv_init(values, 2, 4, MPI_LONG, 1, 5, WORLD, MPI_INFO_NULL, &request);
    MPI_Recv(values + 50, 1, MPI_LONG, 1, 5, WORLD, MPI_STATUS_IGNORE);
    MPI_Start(&request);
  }
  delay();
  if (rank == 1) MEASURE("releases", MPI_Pready(1, request));
  MEASURE(rank == 0 ? "waits" : "done", MPI_Wait(&request, MPI_STATUS_IGNORE));
  MPI_Request_free(&request);
#endif
}

static void crossed_locks(void) {
  open_window();
  take_lock(rank);
  MPI_Barrier(WORLD);
  take_lock(1 - rank);
}

static void nobody_posts(void) {
  open_window();
  access_epoch();
  MPI_Win_complete(window);
}

MAIN(MPI_THREAD_SINGLE, CASE(late_post), CASE(early_wait), CASE(early_polls), CASE(held_lock),
     CASE(absent_target), CASE(new_window), CASE(split), CASE(from_group), CASE(joined_groups),
     CASE(persistent), CASE(partitions), CASE(crossed_locks), CASE(nobody_posts))
