// One-sided calls, MPI-IO, and sizes that do not fit in 32 bits, on two ranks.
#define _GNU_SOURCE
#include <sys/mman.h>
#include <unistd.h>

#include "cases.h"

static int out[8] = {1, 2, 3, 4, 5, 6, 7, 8}, in[8];

// The window's ranks are reversed, so rank 0 reaches world rank 1 as target 0.
static void one_sided(void) {
  MPI_Comm reversed;
  MPI_Win window;
  MPI_Request request;
  int* memory;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  MPI_Win_allocate(32 * sizeof(int), sizeof(int), MPI_INFO_NULL, reversed, &memory, &window);
  memset(memory, 0, 32 * sizeof(int));

  MPI_Win_fence(0, window);
  if (rank == 0) {
    MPI_Put(out, 2, MPI_INT, 0, 0, 2, MPI_INT, window);
    MPI_Get(in, 3, MPI_INT, 0, 8, 3, MPI_INT, window);
    MPI_Accumulate(out, 4, MPI_INT, 0, 16, 4, MPI_INT, MPI_SUM, window);
  }
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  CHECK(rank == 0 || (memory[1] == 2 && memory[19] == 4));

  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Rput(out, 5, MPI_INT, 0, 24, 5, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush(0, window);
    MPI_Win_unlock(0, window);
  }
  MPI_Win_free(&window);
}

static void file_io(void) {
  MPI_File file;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * sizeof out, out, 8, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_File_read_at(file, rank * sizeof out, in, 3, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  CHECK(in[2] == 3);
}

// A buffer of any size that takes little memory: one tile, mapped over and over.
static void* tiled_buffer(size_t bytes) {
  const size_t tile = 1 << 20;
  const int file = memfd_create("tile", 0);
  char* buffer = mmap(NULL, bytes + tile, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(buffer != MAP_FAILED && ftruncate(file, tile) == 0);
  for (size_t at = 0; at < bytes; at += tile) {
    const int flags = MAP_SHARED | MAP_FIXED | MAP_POPULATE;
    CHECK(mmap(buffer + at, tile, PROT_READ | PROT_WRITE, flags, file, 0) != MAP_FAILED);
  }
  return buffer;
}

static void huge_message(void) {
  const int count = (1 << 28) + 1;
  double* buffer = tiled_buffer(count * sizeof(double));
  if (rank == 0) MPI_Send(buffer, count, MPI_DOUBLE, 1, 0, WORLD);
  if (rank == 1) MPI_Recv(buffer, count, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

// A broadcast to oneself moves nothing, so its buffer is never touched.
static void huge_type(void) {
  MPI_Datatype type;
  MPI_Type_contiguous((1 << 30) + 1, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  MPI_Bcast(out, 1, type, 0, MPI_COMM_SELF);
}

static void large_counts(void) {
#if MPI_VERSION >= 4
  const MPI_Count counts[] = {1, 2};
  const MPI_Aint offsets[] = {0, 4};
  if (rank == 0) MPI_Send_c(out, 3, MPI_INT, 1, 0, WORLD);
  if (rank == 1) MPI_Recv_c(in, 8, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Allgatherv_c(out, rank + 1, MPI_INT, in, counts, offsets, MPI_INT, WORLD);
  MPI_Bcast_c(out, ((MPI_Count)1 << 32) + 1, MPI_BYTE, 0, MPI_COMM_SELF);
#endif
}

MAIN(MPI_THREAD_SINGLE, CASE(one_sided), CASE(file_io), CASE(huge_message), CASE(huge_type),
     CASE(large_counts))
