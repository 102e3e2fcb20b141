// Planted ways of doing I/O badly, and one of doing it well.
#include <fcntl.h>
#include <unistd.h>

#include "cases.h"

static char block[1 << 20];

static int open_own_file(void) {
  char name[32];
  snprintf(name, sizeof name, "part.%d", rank);
  const int file = open(name, O_CREAT | O_WRONLY, 0600);
  CHECK(file >= 0);
  return file;
}

static void small(void) {
  const int file = open_own_file();
  for (const double end = now() + 0.2; now() < end;) CHECK(write(file, block, 8) == 8);  // @small
  close(file);
}

/// Writes over the same megabyte, so that the file stays small, and then meets the others.
static void write_megabytes(int count) {
  const int file = open_own_file();
  MPI_Barrier(WORLD);
  for (int i = 0; i < count; i++) CHECK(pwrite(file, block, sizeof block, 0) == sizeof block);  // @large
  MEASURE("wait", MPI_Barrier(WORLD));
  close(file);
}

static void alone(void) { write_megabytes(rank == 1 ? 2048 : 0); }

static void straggler(void) { write_megabytes(rank == 1 ? 2048 : 128); }

static void interleaved(void) {
  enum { piece = 8192 };
  MPI_File file;
  MPI_File_open(WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  const double end = now() + 0.3;
  for (int i = 0; now() < end; i = (i + 1) % 256) {
    const MPI_Offset at = (MPI_Offset)(i * size + rank) * piece;
    MPI_File_write_at(file, at, block, piece, MPI_CHAR, MPI_STATUS_IGNORE);  // @interleaved
  }
  MPI_File_close(&file);
}

static void clean(void) {
  sleep_for(0.5);
  const int file = open_own_file();
  CHECK(write(file, block, 65536) == 65536);
  close(file);
  MPI_Barrier(WORLD);
}

MAIN(MPI_THREAD_SINGLE, CASE(small), CASE(alone), CASE(straggler), CASE(interleaved), CASE(clean))
