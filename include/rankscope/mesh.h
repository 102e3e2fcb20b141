/* Cost by mesh element, for `rankscope mesh` and `rankscope balance`. Link with -lrankscope. When the program
 * is not being recorded, each call returns at once. Wrong use gives a warning, and never stops the job.
 * Timing and costs may come from any thread; the other calls from one thread at a time. */
#ifndef RANKSCOPE_MESH_H
#define RANKSCOPE_MESH_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Is anything listening? A program may skip describing its mesh if not. */
int rankscope_mesh_active(void);

/* An element that this rank now holds: a box of that centre and extent in 2 or 3 dimensions. The id is unique
 * over all ranks. Describing an id that another rank held in the last step is a move. */
void rankscope_mesh_element(uint64_t id, int dimensions, const double* centre, const double* extent,
                            int64_t migration_bytes);
/* The same for a cell given by its corners, in VTK's order: 3 or 4 in 2-D; 4, 5, 6 or 8 in 3-D. */
void rankscope_mesh_cell(uint64_t id, int dimensions, int corners, const double* points,
                         int64_t migration_bytes);
/* The elements, on any rank, to which it sends in each halo exchange, and how much. This replaces its earlier
 * list. Giving an element or its neighbours again unchanged writes nothing. */
void rankscope_mesh_neighbours(uint64_t id, int count, const uint64_t* neighbours, const int64_t* bytes);

/* The old elements go, and the new ones, which are described before the step ends, inherit their costs. */
void rankscope_mesh_refine(uint64_t parent, int count, const uint64_t* children);
void rankscope_mesh_coarsen(int count, const uint64_t* children, uint64_t parent);
/* It now belongs to that rank of MPI_COMM_WORLD, which describes it. */
void rankscope_mesh_move(uint64_t id, int rank);
void rankscope_mesh_remove(uint64_t id);
/* Instead of moves and removals: whatever this rank does not describe again before the step ends has left. */
void rankscope_mesh_redescribe(void);

/* Times the work on one element, or on a batch, which shares it equally. */
void rankscope_mesh_begin(void);
void rankscope_mesh_end(uint64_t id);
void rankscope_mesh_end_batch(int count, const uint64_t* ids);

/* The number of a named metric. 0 is "time", in seconds, to which the timers add. */
int rankscope_mesh_metric(const char* name);
void rankscope_mesh_cost(uint64_t id, int metric, double value);

/* Ends a step, and writes its costs and the mesh's changes. Every rank calls it equally often. */
void rankscope_mesh_step(void);

/* A partition that `rankscope balance --table partition --format csv` wrote. These calls also work in a run
 * that is not recorded. Each rank reads the whole file, and keeps 24 bytes for each of its rows. */
typedef struct rankscope_partition rankscope_partition; /* NOLINT(readability-identifier-naming) */

/* NULL if the file cannot be used; standard error then says why. */
rankscope_partition* rankscope_partition_read(const char* path);
/* The number of ranks that it is for. */
int rankscope_partition_parts(const rankscope_partition* partition);
/* The element's part in that step, or in the latest before it that the file has. -1 if it has none there. */
int rankscope_partition_part(const rankscope_partition* partition, int64_t step, uint64_t id);
void rankscope_partition_free(rankscope_partition* partition);

#ifdef __cplusplus
}
#endif

#endif
