// MPI-IO on two ranks, with offsets and sizes that the tests know. Each case works on the file "data".
#include "cases.h"

#define IGNORE MPI_STATUS_IGNORE

static int numbers[64];

static MPI_File open_data(void) {
  MPI_File file;
  CHECK(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  return file;
}

static void view(MPI_File file, MPI_Offset start, MPI_Datatype tile) {
  if (tile != MPI_INT) MPI_Type_commit(&tile);
  MPI_File_set_view(file, start, MPI_INT, tile, "native", MPI_INFO_NULL);
  if (tile != MPI_INT) MPI_Type_free(&tile);
}

/// The first 2 of every 4 integers.
static MPI_Datatype pairs(void) {
  MPI_Datatype pair, tile;
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_create_resized(pair, 0, 16, &tile);
  MPI_Type_free(&pair);
  return tile;
}

/// Each rank has 1,000 bytes of the file. The nth access moves n integers, right after the one before.
static void forms(void) {
  MPI_File file = open_data();
  MPI_Request request;
  view(file, 1000 * rank, MPI_INT);
#define WAITED(call) call, MPI_Wait(&request, IGNORE)
  // Open MPI's ROMIO has no non-blocking collectives.
  const int lacks = getenv("OMPI_MCA_io") != NULL && strcmp(getenv("OMPI_MCA_io"), "^ompio") == 0;
#define UNLESS_LACKING(name, ...) \
  lacks ? MPI_File_##name(file, __VA_ARGS__, IGNORE) : (WAITED(MPI_File_i##name(file, __VA_ARGS__, &request)))
#define EVERY_FORM(verb)                                                  \
  MPI_File_seek(file, 0, MPI_SEEK_SET);                                   \
  MPI_File_##verb(file, numbers, 1, MPI_INT, IGNORE);                     \
  MPI_File_##verb##_all(file, numbers, 2, MPI_INT, IGNORE);               \
  WAITED(MPI_File_i##verb(file, numbers, 3, MPI_INT, &request));          \
  UNLESS_LACKING(verb##_all, numbers, 4, MPI_INT);                        \
  MPI_File_##verb##_all_begin(file, numbers, 5, MPI_INT);                 \
  MPI_File_##verb##_all_end(file, numbers, IGNORE);                       \
  MPI_File_##verb##_at(file, 15, numbers, 6, MPI_INT, IGNORE);            \
  MPI_File_##verb##_at_all(file, 21, numbers, 7, MPI_INT, IGNORE);        \
  WAITED(MPI_File_i##verb##_at(file, 28, numbers, 8, MPI_INT, &request)); \
  UNLESS_LACKING(verb##_at_all, 36, numbers, 9, MPI_INT);                 \
  MPI_File_##verb##_at_all_begin(file, 45, numbers, 10, MPI_INT);         \
  MPI_File_##verb##_at_all_end(file, numbers, IGNORE)
  EVERY_FORM(write);
  MPI_File_sync(file);
  EVERY_FORM(read);
  MPI_File_close(&file);
}

static void shared_pointer(void) {
  MPI_File file = open_data();
  MPI_Request request;
#define EVERY_SHARED_FORM(verb)                                           \
  MPI_File_seek_shared(file, 0, MPI_SEEK_SET);                            \
  MPI_File_##verb##_ordered(file, numbers, 1, MPI_INT, IGNORE);           \
  MPI_File_##verb##_ordered_begin(file, numbers, 2, MPI_INT);             \
  MPI_File_##verb##_ordered_end(file, numbers, IGNORE);                   \
  MPI_Barrier(WORLD);                                                     \
  MPI_File_##verb##_shared(file, numbers, 3, MPI_INT, IGNORE);            \
  WAITED(MPI_File_i##verb##_shared(file, numbers, 4, MPI_INT, &request)); \
  MPI_Barrier(WORLD)
  EVERY_SHARED_FORM(write);
  EVERY_SHARED_FORM(read);
  MPI_File_close(&file);
}

static void holes(void) {
  MPI_File file = open_data();
  view(file, 100 + 8 * rank, pairs());
  MPI_File_write_at(file, 3, numbers, 1, MPI_INT, IGNORE);  // @explicit
  MPI_File_seek(file, 4, MPI_SEEK_SET);
  MPI_File_write(file, numbers, 5, MPI_INT, IGNORE);
  MPI_File_write_all(file, numbers, 3, MPI_INT, IGNORE);
  MPI_File_seek(file, 2, MPI_SEEK_CUR);
  MPI_File_write(file, numbers, 2, MPI_INT, IGNORE);
  MPI_File_close(&file);
}

/// MPI may do the writing within the polls.
static void polled(void) {
  MPI_File file = open_data();
  MPI_Request request;
  view(file, 8 * rank, pairs());
  MPI_File_iwrite_all(file, numbers, 64, MPI_INT, &request);
  for (int done = 0; !done; sleep_for(0.001)) MPI_Test(&request, &done, IGNORE);
  MPI_File_close(&file);
}

static void empty_view(void) {
  MPI_File file = open_data();
  MPI_Datatype tile;
  MPI_Type_contiguous(rank == 0 ? 16 : 0, MPI_INT, &tile);
  view(file, 40, tile);
  MPI_File_write_all(file, numbers, rank == 0 ? 16 : 0, MPI_INT, IGNORE);
  MPI_File_write_at_all(file, rank == 0 ? 16 : 0, numbers, rank == 0 ? 16 : 0, MPI_INT, IGNORE);
  MPI_File_close(&file);
}

static void short_reads(void) {
  MPI_File file = open_data();
  MPI_File_set_size(file, 100);
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_read_at(file, 60, numbers, 64, MPI_INT, IGNORE);
  MPI_Status status;
  int count;
  MPI_File_read_at(file, 200, numbers, 64, MPI_INT, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  CHECK(count == 0);
  MPI_Request request;
  // OMPIO never completes a non-blocking or split read that meets the end.
  const int hangs = getenv("OMPI_MCA_io") != NULL && strcmp(getenv("OMPI_MCA_io"), "ompio") == 0;
  MPI_File_iread_at(file, 80, numbers, hangs ? 5 : 64, MPI_INT, &request);
  MPI_Wait(&request, &status);
  MPI_Get_count(&status, MPI_BYTE, &count);
  printf("rank %d was told of %d bytes\n", rank, count);
  MPI_File_read_at_all_begin(file, 88, numbers, hangs ? 3 : 64, MPI_INT);
  MPI_File_read_at_all_end(file, numbers, &status);
  MPI_Get_count(&status, MPI_BYTE, &count);
  printf("rank %d was told of %d bytes\n", rank, count);
  MPI_File_close(&file);
}

static void failures(void) {
  MPI_File file;
  CHECK(MPI_File_open(WORLD, "absent/data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);
  CHECK(MPI_File_write_at(MPI_FILE_NULL, 0, numbers, 1, MPI_INT, IGNORE) != MPI_SUCCESS);
  file = open_data();
  MPI_File_close(&file);
  MPI_File_open(WORLD, "./data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  CHECK(MPI_File_write_at(file, 0, numbers, 1, MPI_INT, IGNORE) != MPI_SUCCESS);
  MPI_File_close(&file);
  MPI_Barrier(WORLD);
  if (rank == 0) CHECK(MPI_File_delete("data", MPI_INFO_NULL) == MPI_SUCCESS);
}

static void prefix(void) {
  MPI_File file;
  MPI_File_open(WORLD, "ufs:data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
#if MPI_VERSION >= 4
  MPI_File_write_at_c(file, 5000000000 + 8 * rank, numbers, 2, MPI_INT, IGNORE);
#else
  MPI_File_write_at(file, 5000000000 + 8 * rank, numbers, 2, MPI_INT, IGNORE);
#endif
  MPI_File_set_size(file, 0);
  MPI_File_close(&file);
}

MAIN(MPI_THREAD_SINGLE, CASE(forms), CASE(shared_pointer), CASE(holes), CASE(polled), CASE(empty_view),
     CASE(short_reads), CASE(failures), CASE(prefix))
