// Awkward but legal messages. Rank 0 sends and rank 1 receives, unless a case says otherwise.
#include "cases.h"

static char out[256];
static char in[16][256];

// A message is as many bytes long as its tag, so that a wrong match shows in the trace.
static void send_tagged(int tag) { MPI_Send(out, tag, MPI_CHAR, 1, tag, WORLD); }

static void post_tagged(int tag, MPI_Request* request) {
  MPI_Irecv(in[tag], sizeof in[tag], MPI_CHAR, 0, tag, WORLD, request);
}

static void null_requests(void) {
  if (rank == 0) {
    send_tagged(0);
    send_tagged(1);
    return;
  }
  MPI_Request requests[] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  int index;
  post_tagged(0, &requests[1]);
  post_tagged(1, &requests[3]);
  MPI_Waitall(0, requests, MPI_STATUSES_IGNORE);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);  // @live_waitall
  MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
  CHECK(index == MPI_UNDEFINED);
  MPI_Waitsome(4, requests, &index, (int[4]){0}, MPI_STATUSES_IGNORE);
  CHECK(index == MPI_UNDEFINED);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

// On three ranks: the others each send rank 0 two messages.
static void wildcards(void) {
  if (rank != 0) {
    for (int i = 0; i < 2; i++) MPI_Send(out, 10 * rank + i, MPI_CHAR, 0, 100 * rank + i, WORLD);
    return;
  }
  MPI_Request requests[3];
  MPI_Recv(in[3], 256, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < 3; i++)
    MPI_Irecv(in[i], 256, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[i]);
  MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

// On three ranks in a line.
static void open_ends(void) {
  const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int right = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
  MPI_Sendrecv(out, 8, MPI_CHAR, right, 0, in, 256, MPI_CHAR, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(in, 3, MPI_CHAR, left, 1, right, 1, WORLD, MPI_STATUS_IGNORE);

  MPI_Request requests[2];
  MPI_Message message;
  MPI_Isend(out, 1, MPI_CHAR, MPI_PROC_NULL, 2, WORLD, &requests[0]);
  MPI_Irecv(in, 1, MPI_CHAR, MPI_PROC_NULL, 2, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Mprobe(MPI_PROC_NULL, 3, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, 1, MPI_CHAR, &message, MPI_STATUS_IGNORE);
}

static void complete_with(int call, MPI_Request pair[2]) {
  int done = 0, index, indices[2];
  while (pair[1] != MPI_REQUEST_NULL) {
    if (call == 0) MPI_Wait(&pair[1], MPI_STATUS_IGNORE);
    if (call == 1) MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    if (call == 2) MPI_Waitany(2, pair, &index, MPI_STATUS_IGNORE);
    if (call == 3) MPI_Waitsome(2, pair, &done, indices, MPI_STATUSES_IGNORE);
    if (call == 4) MPI_Test(&pair[1], &done, MPI_STATUS_IGNORE);
    if (call == 5) MPI_Testall(2, pair, &done, MPI_STATUSES_IGNORE);
    if (call == 6) MPI_Testany(2, pair, &index, &done, MPI_STATUS_IGNORE);
    if (call == 7) MPI_Testsome(2, pair, &done, indices, MPI_STATUSES_IGNORE);
  }
}

static void completions(void) {
  for (int call = 0; call < 8; call++) {
    MPI_Request pair[2] = {MPI_REQUEST_NULL};
    if (rank == 0) MPI_Issend(out, call, MPI_CHAR, 1, call, WORLD, &pair[1]);
    if (rank == 1) post_tagged(call, &pair[1]);
    complete_with(call, pair);
  }
}

// Both MPIs give small sends that finish at once one and the same handle.
static void shared_handles(void) {
  MPI_Request requests[8];
  MPI_Barrier(WORLD);
  for (int i = 0; i < 8; i++) {
    if (rank == 0) MPI_Isend(out, i, MPI_CHAR, 1, 0, WORLD, &requests[i]);
    if (rank == 1) MPI_Irecv(in[i], 256, MPI_CHAR, 0, 0, WORLD, &requests[i]);
  }
  for (int i = 7; i >= 0; i--) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void send_modes(void) {
  MPI_Request requests[8];
  if (rank == 1) {
    for (int tag = 0; tag < 8; tag++) post_tagged(tag, &requests[tag]);
    MPI_Barrier(WORLD);
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
    return;
  }
  static char buffer[4096];
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Barrier(WORLD);
  MPI_Bsend(out, 0, MPI_CHAR, 1, 0, WORLD);
  MPI_Ssend(out, 1, MPI_CHAR, 1, 1, WORLD);
  MPI_Rsend(out, 2, MPI_CHAR, 1, 2, WORLD);
  MPI_Ibsend(out, 3, MPI_CHAR, 1, 3, WORLD, &requests[0]);
  MPI_Issend(out, 4, MPI_CHAR, 1, 4, WORLD, &requests[1]);
  MPI_Irsend(out, 5, MPI_CHAR, 1, 5, WORLD, &requests[2]);
  MPI_Isend(out, 6, MPI_CHAR, 1, 6, WORLD, &requests[3]);
  MPI_Request_free(&requests[3]);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  send_tagged(7);
}

static void cancel(MPI_Request* request) {
  MPI_Status status;
  int cancelled;
  MPI_Cancel(request);
  MPI_Wait(request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  CHECK(cancelled);
}

static void persistent(void) {
  MPI_Request request;
  if (rank == 0) MPI_Send_init(out, 5, MPI_CHAR, 1, 5, WORLD, &request);
  if (rank == 1) MPI_Recv_init(in, 256, MPI_CHAR, 0, 5, WORLD, &request);
  for (int i = 0; i < 100; i++) {
    if (i % 2 == 0) MPI_Start(&request);
    if (i % 2 == 1) MPI_Startall(1, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // It is inactive now, so this completes nothing.
  if (rank == 1) {
    MPI_Start(&request);
    cancel(&request);
  }
  MPI_Request_free(&request);
}

static void cancelled_receive(void) {
  if (rank == 1) {
    MPI_Request request;
    post_tagged(5, &request);
    cancel(&request);
  }
  MPI_Barrier(WORLD);
  if (rank == 0) send_tagged(5);
  if (rank == 1) MPI_Recv(in, 256, MPI_CHAR, 0, 5, WORLD, MPI_STATUS_IGNORE);  // @after_cancel
}

// Four messages with one tag, probed in order and received in reverse.
static void probes(void) {
  if (rank == 0) {
    for (int bytes = 1; bytes <= 4; bytes++) MPI_Send(out, bytes, MPI_CHAR, 1, 0, WORLD);
    return;
  }
  MPI_Message messages[3];
  MPI_Request request;
  MPI_Mprobe(0, 0, WORLD, &messages[0], MPI_STATUS_IGNORE);
  MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &messages[1], MPI_STATUS_IGNORE);
  for (int found = 0; !found;) MPI_Improbe(0, 0, WORLD, &found, &messages[2], MPI_STATUS_IGNORE);
  MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(in[3], 256, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Imrecv(in[2], 256, MPI_CHAR, &messages[2], &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Mrecv(in[1], 256, MPI_CHAR, &messages[1], MPI_STATUS_IGNORE);
  MPI_Mrecv(in[0], 256, MPI_CHAR, &messages[0], MPI_STATUS_IGNORE);
}

static void print_error(int code) {
  int error_class;
  CHECK(code != MPI_SUCCESS);
  MPI_Error_class(code, &error_class);
  printf("rank %d got error class %d\n", rank, error_class);
}

static void failures(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  print_error(MPI_Send(out, 1, MPI_CHAR, size, 1, WORLD));
  print_error(MPI_Send(out, -1, MPI_CHAR, 1 - rank, 1, WORLD));
  print_error(MPI_Send(out, 1, MPI_DATATYPE_NULL, 1 - rank, 1, WORLD));
  print_error(MPI_Send(out, 1, MPI_CHAR, 1 - rank, 1, MPI_COMM_NULL));
  print_error(MPI_Isend(out, 1, MPI_CHAR, 1 - rank, -5, WORLD, &request));
  print_error(MPI_Recv(in, 1, MPI_CHAR, size, 1, WORLD, MPI_STATUS_IGNORE));
  print_error(MPI_Bcast(out, 1, MPI_CHAR, size, WORLD));
  if (rank == 0) send_tagged(1);
  if (rank == 1) MPI_Recv(in, 1, MPI_CHAR, 0, 1, WORLD, MPI_STATUS_IGNORE);
}

// The failed receive still consumes the first message.
static void truncation(void) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  if (rank == 0) {
    MPI_Send(out, 8, MPI_CHAR, 1, 0, WORLD);
    MPI_Send(out, 2, MPI_CHAR, 1, 0, WORLD);
  } else {
    print_error(MPI_Recv(in, 4, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE));
    MPI_Recv(in, 4, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);  // @after_truncation
  }
}

MAIN(MPI_THREAD_SINGLE, CASE(null_requests), CASE(wildcards), CASE(open_ends), CASE(completions),
     CASE(shared_handles), CASE(send_modes), CASE(persistent), CASE(cancelled_receive), CASE(probes),
     CASE(failures), CASE(truncation))
