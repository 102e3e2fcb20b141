// Prints the nanoseconds of one pass through a function, a statement and a pair of macros, as JSON.
#include <mpi.h>
#include <rankscope/rankscope.h>
#include <stdio.h>
#include <stdlib.h>

static volatile int sink;

__attribute__((noipa)) static void function(int value) { sink = value; }

__attribute__((noipa)) static void statement(int value) {
  sink = value;  // probed
  sink = 0;
}

static void macro(int value) {
  RANKSCOPE_PROBE_BEGIN("macro");
  RANKSCOPE_PROBE_END("macro", RANKSCOPE_VALUE("value", value));
}

static double cost_of(void (*pass)(int), int count) {
  const double start = MPI_Wtime();
  for (int i = 0; i < count; ++i) pass(i);
  return (MPI_Wtime() - start) / count * 1e9;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int count = atoi(argv[1]);
  printf("{\"function\": %f, \"statement\": %f, \"macro\": %f}\n", cost_of(function, count),
         cost_of(statement, count), cost_of(macro, count));
  MPI_Finalize();
}
