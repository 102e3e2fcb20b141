// Calls of MPI 4 and 5, on two ranks. Rank 0 waits for rank 1 in each. A case is compiled only on request.
#include "cases.h"

static int sent[32], received[32];

static void be_late(void) {
  if (rank == 1) sleep_for(0.25);
}

static void newer(void) {
  MPI_Request request;
  MPI_Barrier(WORLD);
#if defined(PERSISTENT)
  MPI_Allreduce_init(sent, received, 4, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
  be_late();
  MEASURE("wait", MPI_Start(&request); MPI_Wait(&request, MPI_STATUS_IGNORE));
  MPI_Request_free(&request);
#elif defined(PARTITIONED)
  if (rank == 0) MPI_Precv_init(received, 4, 8, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
  if (rank == 1) MPI_Psend_init(sent, 4, 8, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  be_late();
  MEASURE("wait", if (rank == 1) MPI_Pready_range(0, 3, request); MPI_Wait(&request, MPI_STATUS_IGNORE));
  MPI_Request_free(&request);
#elif defined(ARRIVALS)
  if (rank == 0) MPI_Precv_init(received, 4, 8, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
  if (rank == 1) MPI_Psend_init(sent, 4, 8, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  be_late();
  if (rank == 1) MPI_Pready_range(0, 3, request);
  for (int has_come = rank; !has_come;) MPI_Parrived(request, 0, &has_come);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
#elif defined(WILDCARDS)
  MPI_Isendrecv(sent, 4, MPI_INT, 1 - rank, 0, received, 4, MPI_INT, rank == 0 ? MPI_ANY_SOURCE : 0, 0, WORLD,
                &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
#elif defined(BUFFER)
  static char room[1024];
  MPI_Comm_attach_buffer(WORLD, room, sizeof room);
  be_late();
  if (rank == 0) MEASURE("wait", MPI_Recv(received, 4, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE));
  if (rank == 1) MEASURE("wait", MPI_Bsend(sent, 4, MPI_INT, 0, 0, WORLD));
  MPI_Comm_flush_buffer(WORLD);
  void* place;
  MPI_Comm_detach_buffer(WORLD, &place, &(int){0});
#else
  int done = 0, index;
  if (rank == 0) MPI_Irecv(received, 32, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
  be_late();
  if (rank == 1) MEASURE("wait", MPI_Send(sent, 4, MPI_INT, 0, 0, WORLD));
  if (rank == 1) return;
  const clock_t began = clock();
#if defined(STATUS_ALL)
  MEASURE("wait", while (!done) MPI_Request_get_status_all(1, &request, &done, MPI_STATUSES_IGNORE));
#elif defined(STATUS_ANY)
  MEASURE("wait", while (!done) MPI_Request_get_status_any(1, &request, &index, &done, MPI_STATUS_IGNORE));
#elif defined(STATUS_SOME)
  MEASURE("wait", while (!done) MPI_Request_get_status_some(1, &request, &done, &index, MPI_STATUSES_IGNORE));
#endif
  fprintf(stderr, "on a core %f\n", (double)(clock() - began) / CLOCKS_PER_SEC);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
#endif
}

MAIN(MPI_THREAD_SINGLE, CASE(newer))
