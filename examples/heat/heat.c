// Heat flow in a square plate with one hot edge, by Jacobi iteration on strips of rows.
//
// The program has a planted flaw: the last rank gets three times as many rows as each of the others, which
// then wait for it at every step. --balanced shares the rows evenly, and gives the same answer sooner.
//
//     mpirun -n 2 heat [--balanced] [--steps N]

#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { plate_size = 1200, width = plate_size + 2, default_steps = 1000 };
enum { tag_upward, tag_downward };

typedef struct {
  bool balanced;
  int steps;
} Options;

// A rank's rows are 1 to `rows`. Rows 0 and `rows` + 1 are copies of a neighbour's, or the plate's edge.
typedef struct {
  int rows;
  int above, below;
  double (*now)[width];
  double (*next)[width];
} Strip;

static bool parse_options(int argc, char** argv, Options* options) {
  *options = (Options){.steps = default_steps};
  for (int i = 1; i < argc; ++i) {
    if (strcmp(argv[i], "--balanced") == 0) {
      options->balanced = true;
    } else if (strcmp(argv[i], "--steps") == 0 && i + 1 < argc) {
      char* end = NULL;
      long steps = strtol(argv[++i], &end, 10);
      if (*end != '\0' || steps < 1 || steps > INT_MAX) return false;
      options->steps = (int)steps;
    } else {
      return false;
    }
  }
  return true;
}

static int first_row(int rank, int ranks, bool balanced) {
  int shares = balanced ? ranks : ranks + 2;
  return rank == ranks ? plate_size : rank * plate_size / shares;
}

static Strip make_strip(int rank, int ranks, bool balanced) {
  // With more ranks than the rows allow, the surplus ones hold nothing and join only the reductions.
  int workers = ranks < plate_size - 2 ? ranks : plate_size - 2;
  Strip strip = {.above = MPI_PROC_NULL, .below = MPI_PROC_NULL};
  if (rank < workers) {
    strip.rows = first_row(rank + 1, workers, balanced) - first_row(rank, workers, balanced);
    if (rank > 0) strip.above = rank - 1;
    if (rank + 1 < workers) strip.below = rank + 1;
  }
  strip.now = calloc(strip.rows + 2, sizeof *strip.now);
  strip.next = calloc(strip.rows + 2, sizeof *strip.next);
  if (!strip.now || !strip.next) {
    perror("heat");
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  for (int row = 0; row < strip.rows + 2; ++row) {
    double temperature = rank == 0 && row == 0 ? 100.0 : 20.0;
    for (int column = 0; column < width; ++column) {
      strip.now[row][column] = strip.next[row][column] = temperature;
    }
  }
  return strip;
}

static void exchange_halos(Strip* strip) {
  MPI_Request requests[4];
  MPI_Status statuses[4];
  int last = strip->rows;
  MPI_Irecv(strip->now[0], width, MPI_DOUBLE, strip->above, tag_downward, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(strip->now[last + 1], width, MPI_DOUBLE, strip->below, tag_upward, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(strip->now[1], width, MPI_DOUBLE, strip->above, tag_upward, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(strip->now[last], width, MPI_DOUBLE, strip->below, tag_downward, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, statuses);
}

// Moves each cell to the mean of its neighbours, and returns the sum of the squared changes.
static double relax(Strip* strip) {
  double(*now)[width] = strip->now;
  double(*next)[width] = strip->next;
  double residual = 0;
  for (int row = 1; row <= strip->rows; ++row) {
    for (int column = 1; column <= plate_size; ++column) {
      double sum = now[row - 1][column] + now[row + 1][column] + now[row][column - 1] + now[row][column + 1];
      next[row][column] = sum / 4;
      double change = next[row][column] - now[row][column];
      residual += change * change;
    }
  }
  strip->now = next;
  strip->next = now;
  return residual;
}

static double solve(Strip* strip, int steps) {
  double residual = 0;
  for (int step = 0; step < steps; ++step) {
    exchange_halos(strip);
    double local_residual = relax(strip);
    MPI_Allreduce(&local_residual, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return residual;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  Options options;
  if (!parse_options(argc, argv, &options)) {
    if (rank == 0) fprintf(stderr, "usage: heat [--balanced] [--steps N]\n");
    MPI_Finalize();
    return 2;
  }

  Strip strip = make_strip(rank, ranks, options.balanced);
  double start = MPI_Wtime();
  double residual = solve(&strip, options.steps);
  if (rank == 0) {
    printf("heat: %d steps in %.2f s, residual %.6g\n", options.steps, MPI_Wtime() - start, residual);
  }
  free(strip.now);
  free(strip.next);
  MPI_Finalize();
  return 0;
}
