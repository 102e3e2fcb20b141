/* What rankscope-mpi needs of an MPI. libtransport-MPI.so exports it as rankscope_transport_functions. */
#pragma once

/* NOLINTNEXTLINE(readability-identifier-naming): a C name */
struct rankscope_transport {
  void (*start)(int* member, int* size);
  void (*gather)(const char* own, int size, char* all, const int* counts, const int* offsets);
  void (*end)(void);
};
