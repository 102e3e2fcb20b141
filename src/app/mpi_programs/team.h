/* What rankscope-mpi needs of an MPI. libteam-MPI.so exports it as rankscope_team_functions. */
#pragma once

/* NOLINTNEXTLINE(readability-identifier-naming): a C name */
struct rankscope_team {
  void (*start)(int* member, int* size);
  void (*gather)(const char* own, int size, char* all, const int* counts, const int* offsets);
  void (*end)(void);
};
