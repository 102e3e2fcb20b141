// Uses of mesh.h, chosen by name. Each but `shipped` is for one rank.
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <rankscope/mesh.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const double one[] = {1, 1};

static void describe(uint64_t id) { rankscope_mesh_element(id, 2, (double[]){(double)id, 0}, one, 8); }

static void describe_all(uint64_t count) {
  for (uint64_t id = 0; id < count; ++id) describe(id);
}

static void charge_all(uint64_t count) {
  for (uint64_t id = 0; id < count; ++id) rankscope_mesh_cost(id, 0, 1);
}

static void nap(void) { nanosleep(&(struct timespec){0, 10000000}, NULL); }

// Prints, for each step, the time that its timer holds at least, and one around it.
static void timers(void) {
  describe_all(2);
  for (int step = 0; step < 3; ++step) {
    const double before = MPI_Wtime();
    rankscope_mesh_begin();
    nap();
    if (step == 2) {
      rankscope_mesh_refine(0, 2, (uint64_t[]){5, 6});
      describe(5);
      describe(6);
    }
    step == 1 ? rankscope_mesh_end_batch(2, (uint64_t[]){0, 1}) : rankscope_mesh_end(0);
    fprintf(stderr, "timed 0.01 %.9f\n", MPI_Wtime() - before);
    rankscope_mesh_step();
  }
}

static void* charge_often(void* unused) {
  for (int round = 0; round < 100; ++round) charge_all(100);
  return unused;
}

static void threads(void) {
  describe_all(100);
  for (int step = 0; step < 2; ++step) {
    pthread_t workers[4];
    for (int index = 0; index < 4; ++index) pthread_create(&workers[index], NULL, charge_often, NULL);
    for (int index = 0; index < 4; ++index) pthread_join(workers[index], NULL);
    rankscope_mesh_step();
  }
}

// Each step has one element fewer, and element 0 changes its bytes but keeps its neighbour.
static void redescribed(void) {
  for (int step = 0; step < 3; ++step) {
    rankscope_mesh_redescribe();
    rankscope_mesh_element(0, 2, one, one, step);
    if (step == 0) rankscope_mesh_neighbours(0, 1, (uint64_t[]){1}, (int64_t[]){8});
    for (int id = 1; id < 5 - step; ++id) describe(id);
    charge_all(5 - step);
    rankscope_mesh_step();
  }
}

static void steady(int steps) {
  for (int step = 0; step < steps; ++step) {
    describe_all(10000);
    for (uint64_t id = 1; id < 10000; ++id)
      rankscope_mesh_neighbours(id, 1, (uint64_t[]){id - 1}, (int64_t[]){8});
    charge_all(10000);
    rankscope_mesh_step();
  }
}

static void misuse(void) {
  describe_all(20);
  charge_all(20);
  rankscope_mesh_element(1, 2, one, one, 99);
  rankscope_mesh_cost(102, 0, 1);
  rankscope_mesh_cost(3, 0, NAN);
  rankscope_mesh_cost(3, 0, -1);
  rankscope_mesh_cost(4, rankscope_mesh_metric(NULL), 1);
  rankscope_mesh_element(105, 2, NULL, NULL, 0);
  rankscope_mesh_cell(106, 3, 8, NULL, 0);
  rankscope_mesh_neighbours(7, 2, NULL, NULL);
  rankscope_mesh_neighbours(8, 1, (uint64_t[]){108}, (int64_t[]){8});
  rankscope_mesh_refine(9, 4, NULL);
  rankscope_mesh_remove(110);
  rankscope_mesh_move(11, 1);
  rankscope_mesh_end(12);
  rankscope_mesh_remove(13);
  rankscope_mesh_end_batch(3, NULL);
  rankscope_mesh_step();
}

// Each step is larger than the ring, and the last does not end.
static void killed(void) {
  describe_all(100000);
  for (int step = 0; step < 3; ++step) {
    charge_all(100000);
    rankscope_mesh_step();
  }
  charge_all(100000);
  raise(SIGKILL);
}

static void describe_far_away(uint64_t id) {
  rankscope_mesh_element(id, 2, (double[]){6e6 + (double)id / 1000, 0}, (double[]){1e-3, 1e-3}, 8);
}

// In the second step rank 1 works on its four elements. It then removes one and sends three to rank 0, which
// joins two of them.
static void shipped(void) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) describe_all(4);
  rankscope_mesh_step();
  if (rank == 1) {
    charge_all(4);
    for (uint64_t id = 0; id < 3; ++id) rankscope_mesh_move(id, 0);
    rankscope_mesh_remove(3);
  } else {
    rankscope_mesh_coarsen(2, (uint64_t[]){0, 1}, 9);
    describe_far_away(2);
    describe_far_away(9);
  }
  rankscope_mesh_step();
  rankscope_mesh_step();
}

static void early(void) {
  describe_all(3);
  charge_all(3);
  rankscope_mesh_step();
  charge_all(2);
}

int main(int argc, char** argv) {
  const char* name = argv[1];
  if (!strcmp(name, "early")) early();
  MPI_Init(&argc, &argv);
  if (!strcmp(name, "early")) rankscope_mesh_step();
  if (!strcmp(name, "active")) printf("%d\n", rankscope_mesh_active());
  if (!strcmp(name, "timers")) timers();
  if (!strcmp(name, "threads")) threads();
  if (!strcmp(name, "redescribed")) redescribed();
  if (!strcmp(name, "once")) steady(1);
  if (!strcmp(name, "steady")) steady(11);
  if (!strcmp(name, "misuse")) misuse();
  if (!strcmp(name, "shipped")) shipped();
  if (!strcmp(name, "killed")) killed();
  MPI_Finalize();
}
