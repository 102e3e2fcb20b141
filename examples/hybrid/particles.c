// Particles that fall towards each other on a periodic line, with MPI and OpenMP. Each step sums their mass
// on a grid, and then moves them in its field.
//
// The program has two planted flaws: deposit runs on one thread, and the last rank has twice as many
// particles as each of the others.
//
//     mpicc -O2 -g -fopenmp particles.c -o particles -lm
//     OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive mpirun -n 2 --bind-to none ./particles

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { cells = 256, reach = 4, steps = 100, particles_per_share = 100000 };

typedef struct {
  double position, velocity;
} Particle;

// Spreads each particle's mass over the cells around it.
static void deposit(const Particle* particles, int count, double* density) {
  for (int i = 0; i < count; ++i) {
    const int home = (int)particles[i].position;
    for (int cell = home - reach; cell <= home + reach; ++cell) {
      const double distance = cell - particles[i].position;
      density[(cell + cells) % cells] += exp(-distance * distance);
    }
  }
}

static void push(Particle* particles, int count, const double* density) {
#pragma omp parallel for
  for (int i = 0; i < count; ++i) {
    Particle* particle = &particles[i];
    const int home = (int)particle->position;
    particle->velocity += 1e-6 * (density[(home + 1) % cells] - density[home]);
    particle->position = fmod(particle->position + particle->velocity + cells, cells);
  }
}

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const int count = (rank == ranks - 1 ? 2 : 1) * particles_per_share;
  Particle* particles = calloc(count, sizeof *particles);
  if (particles == NULL) {
    MPI_Abort(MPI_COMM_WORLD, 1);
    return 1;
  }
  for (int i = 0; i < count; ++i) particles[i].position = cells * sqrt((double)i / count);

  const double start = MPI_Wtime();
  for (int step = 0; step < steps; ++step) {
    double density[cells] = {0};
    deposit(particles, count, density);
    MPI_Allreduce(MPI_IN_PLACE, density, cells, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    push(particles, count, density);
  }
  if (rank == 0) printf("particles: %d steps in %.2f s\n", steps, MPI_Wtime() - start);

  free(particles);
  MPI_Finalize();
  return 0;
}
