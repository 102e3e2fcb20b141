// What the C test programs share. A program lists its cases, and its first argument chooses one.
// A comment of the form "@name" at the end of a line lets a test find that line.
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

#define CHECK(condition)                                                       \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition); \
      exit(70);                                                                \
    }                                                                          \
  } while (0)

/// Reports the program's own clock around a statement, on standard error since it differs between runs.
#define MEASURE(name, statement)                                             \
  do {                                                                       \
    const double enter = now();                                              \
    statement;                                                               \
    fprintf(stderr, "measured %s %d %.6f %.6f\n", name, rank, enter, now()); \
  } while (0)

#define CASE(function) {#function, function}

struct Case {
  const char* name;
  void (*run)(void);
};

static int rank;
static int size;

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

/// Stands in for computation, so that a delay needs no core of its own.
static inline void sleep_for(double seconds) {
  struct timespec time = {(time_t)seconds, (long)(1e9 * (seconds - (time_t)seconds))};
  while (nanosleep(&time, &time) != 0) continue;
}

static inline int run_case(int argc, char** argv, int thread_level, const struct Case* cases, int count) {
  CHECK(argc > 1);
  int chosen = 0;
  while (chosen < count && strcmp(cases[chosen].name, argv[1]) != 0) chosen++;
  CHECK(chosen < count);

  int provided;
  MPI_Init_thread(&argc, &argv, thread_level, &provided);
  CHECK(provided >= thread_level);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  cases[chosen].run();
  MPI_Finalize();
  printf("rank %d finished %s\n", rank, cases[chosen].name);
  return 0;
}

#define MAIN(thread_level, ...)                                      \
  int main(int argc, char** argv) {                                  \
    static const struct Case cases[] = {__VA_ARGS__};                \
    return run_case(argc, argv, thread_level, cases, LENGTH(cases)); \
  }
