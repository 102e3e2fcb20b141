// Jobs that hang, and jobs that finish only by luck, on two ranks.
#include "cases.h"

static char buffer[4 << 20];

static void send(int bytes, int tag) {
  MPI_Send(buffer, bytes, MPI_BYTE, 1 - rank, tag, WORLD);  // @send
}

static void receive(int tag) {
  MPI_Recv(buffer, sizeof buffer, MPI_BYTE, 1 - rank, tag, WORLD, MPI_STATUS_IGNORE);  // @receive
}

static MPI_Request post_receive(int tag) {
  MPI_Request request;
  MPI_Irecv(buffer + tag, 1, MPI_BYTE, 1 - rank, tag, WORLD, &request);  // @post
  return request;
}

static void wrong_tag(void) {
  if (rank == 1) send(1, 8);
  receive(7);
  if (rank == 0) send(1, 7);
}

static void large_sends_first(void) {
  send(sizeof buffer, 0);
  receive(0);
}

static void mismatch(void) {
  if (rank == 0)
    MPI_Barrier(WORLD);  // @barrier
  else
    MPI_Bcast(buffer, 1, MPI_BYTE, 0, WORLD);  // @bcast
}

static void leaves_early(void) {
  if (rank == 0) receive(7);
}

static void busy(void) {
  if (rank == 0) return receive(7);
  MPI_Barrier(MPI_COMM_SELF);
  sleep_for(600);
}

// Rank 0 gets one of its two messages, and rank 1 none.
static void waitall_and_polls(void) {
  if (rank == 0) {
    MPI_Request requests[] = {post_receive(1), post_receive(2)};
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses);  // @waitall
  } else {
    send(1, 1);
    MPI_Request request = post_receive(3);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);  // @test
  }
}

// Rank 1 goes on when the file "go" appears.
static void waits_for_file(void) {
  if (rank == 0) return receive(7);
  while (remove("go") != 0) sleep_for(0.02);
  send(1, 7);
}

// Rank 0 tries for a lock of its own making, which is never free.
static void retries(void) {
  int* held;
  MPI_Win window;
  MPI_Win_allocate(sizeof *held, sizeof *held, MPI_INFO_NULL, WORLD, &held, &window);
  *held = 1;
  MPI_Barrier(WORLD);
  for (int vacant = 0, taken = 1, found = 1; rank == 0 && found != vacant; sleep_for(0.001)) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Compare_and_swap(&taken, &vacant, &found, MPI_INT, 0, 0, window);
    MPI_Win_unlock(0, window);
  }
  MPI_Barrier(WORLD);
}

static void small_sends_first(void) {
  send(8, 0);
  receive(0);
}

static void loose_ends(void) {
  if (rank == 0)
    send(8, 5);
  else
    post_receive(6);
  MPI_Barrier(WORLD);
}

MAIN(MPI_THREAD_SINGLE, CASE(wrong_tag), CASE(large_sends_first), CASE(mismatch), CASE(leaves_early),
     CASE(busy), CASE(waitall_and_polls), CASE(waits_for_file), CASE(retries), CASE(small_sends_first),
     CASE(loose_ends))
