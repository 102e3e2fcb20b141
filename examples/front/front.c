// Reaction and diffusion on an adaptive p4est mesh that follows a moving front, in two or three dimensions.
//
// Elements near the front are both smaller and costlier, so a division that starts even soon goes bad. The
// mesh and the solution are the same on any number of ranks. All that rankscope needs is in `describe`,
// `report_replacement`, and three calls in `burn`, `sleep_instead` and `run`. `follow` divides the mesh as
// `rankscope balance` predicted.
//
//     mpirun -n 2 front2d [--steps N] [--level L] [--rebalance K | --partition FILE] [--sleep]

#if DIMENSIONS == 3
#include <p4est_to_p8est.h>  // Makes the names below mean their three-dimensional kin.
#include <p8est_algorithms.h>
#include <p8est_bits.h>
#include <p8est_iterate.h>
#define new_unit_domain p8est_connectivity_new_unitcube
#else
#include <p4est_algorithms.h>
#include <p4est_bits.h>
#include <p4est_iterate.h>
#define new_unit_domain p4est_connectivity_new_unitsquare
#endif

#include <errno.h>
#include <rankscope/mesh.h>
#include <time.h>

#include "flame.h"
#include "options.h"

enum { default_steps = 30, default_level = DIMENSIONS == 3 ? 5 : 7, refinements = 3 };
enum { most_neighbours = P4EST_FACES * P4EST_HALF };
static const double sleep_per_substep_s = 100e-9;

// What p4est keeps for each quadrant, sends to ghosts, and migrates.
typedef struct {
  Mixture mixture;
  double cost_s;  // in the last step
} Element;

typedef struct {
  int count;
  const p4est_quadrant_t* quadrants[most_neighbours];
  const Element* elements[most_neighbours];
} Neighbours;

typedef struct {
  Options options;
  double progress;
  Element* ghosts;
  Neighbours* neighbours;  // of each local quadrant
} Solver;

static Solver* solver_of(const p4est_t* forest) { return forest->user_pointer; }
static Element* element_of(const p4est_quadrant_t* quadrant) { return quadrant->p.user_data; }
static double width_of(const p4est_quadrant_t* quadrant) { return ldexp(1, -quadrant->level); }
static double volume_of(const p4est_quadrant_t* quadrant) { return ldexp(1, -quadrant->level * DIMENSIONS); }

static p4est_quadrant_t* quadrant_at(p4est_t* forest, int index) {
  return p4est_quadrant_array_index(&p4est_tree_array_index(forest->trees, 0)->quadrants, index);
}

static void centre_of(const p4est_quadrant_t* quadrant, double centre[3]) {
  double half = width_of(quadrant) / 2;
  centre[0] = (double)quadrant->x / P4EST_ROOT_LEN + half;
  centre[1] = (double)quadrant->y / P4EST_ROOT_LEN + half;
#if DIMENSIONS == 3
  centre[2] = (double)quadrant->z / P4EST_ROOT_LEN + half;
#else
  centre[2] = 0;
#endif
}

static double distance_of(const p4est_t* forest, const p4est_quadrant_t* quadrant) {
  double centre[3];
  centre_of(quadrant, centre);
  return distance_to_front(centre, solver_of(forest)->progress);
}

// The Morton index of its first corner, then its level: ids rise along p4est's curve.
static uint64_t id_of(const p4est_quadrant_t* quadrant) {
  p4est_quadrant_t corner;
  p4est_quadrant_first_descendant(quadrant, &corner, greatest_level);
  return p4est_quadrant_linear_id(&corner, greatest_level) << 4 | (uint64_t)quadrant->level;
}

static void describe(p4est_t* forest) {
  for (int i = 0; i < forest->local_num_quadrants; ++i) {
    const p4est_quadrant_t* quadrant = quadrant_at(forest, i);
    const Neighbours* neighbours = &solver_of(forest)->neighbours[i];
    double centre[3], width = width_of(quadrant), extent[3] = {width, width, width};
    uint64_t ids[most_neighbours];
    int64_t bytes[most_neighbours];
    centre_of(quadrant, centre);
    for (int n = 0; n < neighbours->count; ++n) {
      ids[n] = id_of(neighbours->quadrants[n]);
      bytes[n] = sizeof(Element);
    }
    rankscope_mesh_element(id_of(quadrant), DIMENSIONS, centre, extent, sizeof(Element));
    rankscope_mesh_neighbours(id_of(quadrant), neighbours->count, ids, bytes);
  }
}

static void report_replacement(bool is_refinement, p4est_quadrant_t* parent, p4est_quadrant_t* children[]) {
  uint64_t ids[P4EST_CHILDREN];
  for (int i = 0; i < P4EST_CHILDREN; ++i) ids[i] = id_of(children[i]);
  if (is_refinement) rankscope_mesh_refine(id_of(parent), P4EST_CHILDREN, ids);
  if (!is_refinement) rankscope_mesh_coarsen(P4EST_CHILDREN, ids, id_of(parent));
}

// NOLINTBEGIN(misc-unused-parameters): p4est fixes the parameters of its callbacks
static void start_cold(p4est_t* forest, p4est_topidx_t tree, p4est_quadrant_t* quadrant) {
  *element_of(quadrant) = (Element){.mixture = cold_mixture()};
}

// Heat, fuel and cost are all conserved.
static void inherit(p4est_t* forest, p4est_topidx_t tree, int old_count, p4est_quadrant_t* old[],
                    int new_count, p4est_quadrant_t* new[]) {
  Element heir = {0};
  for (int i = 0; i < old_count; ++i) {
    add_share(&heir.mixture, &element_of(old[i])->mixture, 1.0 / old_count);
    heir.cost_s += element_of(old[i])->cost_s / new_count;
  }
  for (int i = 0; i < new_count; ++i) *element_of(new[i]) = heir;
  report_replacement(old_count == 1, old_count == 1 ? old[0] : new[0], old_count == 1 ? new : old);
}

static int should_refine(p4est_t* forest, p4est_topidx_t tree, p4est_quadrant_t* quadrant) {
  return quadrant->level < solver_of(forest)->options.level &&
         distance_of(forest, quadrant) < (DIMENSIONS == 3 ? 1 : 2.5) * width_of(quadrant);
}

static int should_coarsen(p4est_t* forest, p4est_topidx_t tree, p4est_quadrant_t* family[]) {
  p4est_quadrant_t parent;
  p4est_quadrant_parent(family[0], &parent);
  return parent.level >= solver_of(forest)->options.level - refinements &&
         !should_refine(forest, tree, &parent);
}

// p4est coarsens only the families that lie on one rank, which would make the mesh depend on the ranks.
static void unite_families(p4est_t* forest) {
  p4est_locidx_t* counts = P4EST_ALLOC(p4est_locidx_t, forest->mpisize);
  const p4est_gloidx_t* first = forest->global_first_quadrant;
  for (int rank = 0; rank < forest->mpisize; ++rank) counts[rank] = (int)(first[rank + 1] - first[rank]);
  if (p4est_partition_for_coarsening(forest, counts) > 0) p4est_partition_given(forest, counts);
  P4EST_FREE(counts);
}

static void adapt(p4est_t* forest) {
  if (forest->mpisize > 1) unite_families(forest);
  p4est_coarsen_ext(forest, false, false, should_coarsen, NULL, inherit);
  p4est_refine_ext(forest, false, -1, should_refine, NULL, inherit);
  p4est_balance_ext(forest, P4EST_CONNECT_FACE, NULL, inherit);
}

static int weight_of(p4est_t* forest, p4est_topidx_t tree, p4est_quadrant_t* quadrant) {
  return 1 + (int)fmin(1e9 * element_of(quadrant)->cost_s, 1e9);
}
// NOLINTEND(misc-unused-parameters)

// p4est gives each rank one piece of its curve, in the order of the ranks, so it needs only their lengths.
// False, on all ranks, if the partition is not of that kind or is of another mesh.
static bool follow(p4est_t* forest, const rankscope_partition* partition, int step) {
  p4est_locidx_t* counts = P4EST_ALLOC_ZERO(p4est_locidx_t, forest->mpisize);
  for (int i = 0; i < forest->local_num_quadrants; ++i) {
    int part = rankscope_partition_part(partition, step, id_of(quadrant_at(forest, i)));
    ++counts[part >= 0 ? part : 0];
  }
  MPI_Allreduce(MPI_IN_PLACE, counts, forest->mpisize, P4EST_MPI_LOCIDX, MPI_SUM, forest->mpicomm);
  p4est_partition_given(forest, counts);
  P4EST_FREE(counts);
  int misplaced = 0;
  for (int i = 0; i < forest->local_num_quadrants; ++i) {
    misplaced += rankscope_partition_part(partition, step, id_of(quadrant_at(forest, i))) != forest->mpirank;
  }
  MPI_Allreduce(MPI_IN_PLACE, &misplaced, 1, MPI_INT, MPI_SUM, forest->mpicomm);
  if (misplaced > 0 && forest->mpirank == 0) {
    fprintf(stderr, "step %d: %d elements cannot go where the partition has them. %s\n", step, misplaced,
            "Make it with --method blocks, from a run with the same --steps and --level.");
  }
  return misplaced == 0;
}

typedef struct {
  const p4est_quadrant_t* quadrant;
  int index;
  bool is_ghost;
} FaceMember;

static int members_of(const p4est_iter_face_side_t* side, FaceMember members[P4EST_HALF]) {
  if (!side->is_hanging) {
    members[0] = (FaceMember){side->is.full.quad, side->is.full.quadid, side->is.full.is_ghost};
    return 1;
  }
  for (int i = 0; i < P4EST_HALF; ++i) {
    members[i] =
        (FaceMember){side->is.hanging.quad[i], side->is.hanging.quadid[i], side->is.hanging.is_ghost[i]};
  }
  return P4EST_HALF;
}

static void add_neighbour(Solver* solver, FaceMember to, FaceMember other) {
  if (to.is_ghost || !to.quadrant) return;
  Neighbours* list = &solver->neighbours[to.index];
  list->quadrants[list->count] = other.quadrant;
  list->elements[list->count++] = other.is_ghost ? &solver->ghosts[other.index] : element_of(other.quadrant);
}

static void join_face(p4est_iter_face_info_t* face, void* solver) {
  if (face->sides.elem_count < 2) return;  // The domain's walls are insulated.
  FaceMember left[P4EST_HALF], right[P4EST_HALF];
  int left_count = members_of(p4est_iter_fside_array_index(&face->sides, 0), left);
  int right_count = members_of(p4est_iter_fside_array_index(&face->sides, 1), right);
  for (int l = 0; l < left_count; ++l) {
    for (int r = 0; r < right_count; ++r) {
      add_neighbour(solver, left[l], right[r]);
      add_neighbour(solver, right[r], left[l]);
    }
  }
}

// Finite volumes, with a conductivity that keeps the finest elements stable.
static void diffuse(p4est_t* forest) {
  const Solver* solver = solver_of(forest);
  double conductivity = 0.1 * ldexp(1, -2 * solver->options.level);
  double* heat = P4EST_ALLOC_ZERO(double, forest->local_num_quadrants);
  for (int i = 0; i < forest->local_num_quadrants; ++i) {
    const p4est_quadrant_t* quadrant = quadrant_at(forest, i);
    const Neighbours* neighbours = &solver->neighbours[i];
    for (int n = 0; n < neighbours->count; ++n) {
      double own = width_of(quadrant), other = width_of(neighbours->quadrants[n]);
      double rise = neighbours->elements[n]->mixture.temperature - element_of(quadrant)->mixture.temperature;
      heat[i] += conductivity * pow(fmin(own, other), DIMENSIONS - 1) * rise / ((own + other) / 2);
    }
  }
  for (int i = 0; i < forest->local_num_quadrants; ++i) {
    element_of(quadrant_at(forest, i))->mixture.temperature += heat[i] / volume_of(quadrant_at(forest, i));
  }
  P4EST_FREE(heat);
}

static void exchange_and_diffuse(p4est_t* forest) {
  Solver* solver = solver_of(forest);
  p4est_ghost_t* layer = p4est_ghost_new(forest, P4EST_CONNECT_FACE);
  solver->ghosts = P4EST_ALLOC(Element, layer->ghosts.elem_count);
  solver->neighbours = P4EST_ALLOC_ZERO(Neighbours, forest->local_num_quadrants);
  p4est_ghost_exchange_data(forest, layer, solver->ghosts);
#if DIMENSIONS == 3
  p4est_iterate(forest, layer, solver, NULL, join_face, NULL, NULL);
#else
  p4est_iterate(forest, layer, solver, NULL, join_face, NULL);
#endif
  if (rankscope_mesh_active()) describe(forest);
  diffuse(forest);
  P4EST_FREE(solver->neighbours);
  P4EST_FREE(solver->ghosts);
  p4est_ghost_destroy(layer);
}

static double now_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void burn(p4est_t* forest) {
  double duration = 1.0 / solver_of(forest)->options.steps;
  for (int i = 0; i < forest->local_num_quadrants; ++i) {
    const p4est_quadrant_t* quadrant = quadrant_at(forest, i);
    double start_s = now_s();
    rankscope_mesh_begin();
    react(&element_of(quadrant)->mixture, ignition(distance_of(forest, quadrant)), duration);
    rankscope_mesh_end(id_of(quadrant));
    element_of(quadrant)->cost_s = now_s() - start_s;
  }
}

// One sleep to a deadline, since a sleep for each element would overshoot by more than its length.
static void sleep_instead(p4est_t* forest) {
  double end_s = now_s();
  for (int i = 0; i < forest->local_num_quadrants; ++i) {
    const p4est_quadrant_t* quadrant = quadrant_at(forest, i);
    double cost_s = sleep_per_substep_s * substeps_for(ignition(distance_of(forest, quadrant)));
    rankscope_mesh_cost(id_of(quadrant), 0, cost_s);
    element_of(quadrant)->cost_s = cost_s;
    end_s += cost_s;
  }
  struct timespec end = {.tv_sec = (time_t)end_s, .tv_nsec = (long)(1e9 * fmod(end_s, 1))};
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR) continue;
}

static void print_step(p4est_t* forest, int step) {
  double fuel = 0;
  for (int i = 0; i < forest->local_num_quadrants; ++i) {
    fuel += volume_of(quadrant_at(forest, i)) * fuel_left(&element_of(quadrant_at(forest, i))->mixture);
  }
  MPI_Allreduce(MPI_IN_PLACE, &fuel, 1, MPI_DOUBLE, MPI_SUM, forest->mpicomm);
  if (forest->mpirank != 0) return;
  printf("step %d: fuel %.6f, %lld elements:", step, fuel, (long long)forest->global_num_quadrants);
  const p4est_gloidx_t* first = forest->global_first_quadrant;
  for (int rank = 0; rank < forest->mpisize; ++rank) printf(" %d", (int)(first[rank + 1] - first[rank]));
  printf("\n");
}

static bool run(Options options, const rankscope_partition* partition) {
  Solver solver = {.options = options};
  p4est_connectivity_t* domain = new_unit_domain();
  p4est_t* forest = p4est_new_ext(MPI_COMM_WORLD, domain, 0, options.level - refinements, true,
                                  sizeof(Element), start_cold, &solver);
  p4est_refine(forest, true, should_refine, start_cold);
  p4est_balance(forest, P4EST_CONNECT_FACE, start_cold);
  p4est_partition(forest, false, NULL);
  int step = 0;
  for (; step < options.steps; ++step) {
    solver.progress = (double)step / options.steps;
    rankscope_mesh_redescribe();
    if (step > 0) adapt(forest);
    if (step > 0 && options.rebalance > 0 && step % options.rebalance == 0) {
      p4est_partition(forest, false, weight_of);
    }
    if (partition && !follow(forest, partition, step)) break;
    exchange_and_diffuse(forest);
    (options.sleep ? sleep_instead : burn)(forest);
    print_step(forest, step);
    rankscope_mesh_step();
  }
  p4est_destroy(forest);
  p4est_connectivity_destroy(domain);
  return step == options.steps;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Options options = {.steps = default_steps, .level = default_level};
  bool is_valid = parse_options(argv, &options);
  if (!is_valid && rank == 0) fprintf(stderr, usage, argv[0]);
  rankscope_partition* partition = NULL;
  if (is_valid && options.partition) {
    partition = rankscope_partition_read(options.partition);
    is_valid = rankscope_partition_parts(partition) == ranks;
    if (partition && !is_valid && rank == 0) {
      fprintf(stderr, "%s is for %d ranks\n", options.partition, rankscope_partition_parts(partition));
    }
  }
  if (is_valid) {
    sc_init(MPI_COMM_WORLD, false, false, NULL, SC_LP_ERROR);
    p4est_init(NULL, SC_LP_ERROR);
    is_valid = run(options, partition);
    sc_finalize();
  }
  rankscope_partition_free(partition);
  MPI_Finalize();
  return is_valid ? 0 : 2;
}
