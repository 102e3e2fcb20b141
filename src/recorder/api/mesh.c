// Passes each call of mesh.h to the recorder, if one is preloaded.
#define _GNU_SOURCE
#include <rankscope/mesh.h>

#include "hook.h"

/// Declares `hook`, which has the type of rankscope_mesh_NAME.
#define FIND(name)                          \
  static _Atomic(Hook) known;               \
  __typeof__(&rankscope_mesh_##name) hook = \
      (__typeof__(hook))find_hook(&known, "rankscope_record_mesh_" #name)

int rankscope_mesh_active(void) {
  FIND(active);
  return hook ? hook() : 0;
}

void rankscope_mesh_element(uint64_t id, int dimensions, const double* centre, const double* extent,
                            int64_t migration_bytes) {
  FIND(element);
  if (hook) hook(id, dimensions, centre, extent, migration_bytes);
}

void rankscope_mesh_cell(uint64_t id, int dimensions, int corners, const double* points,
                         int64_t migration_bytes) {
  FIND(cell);
  if (hook) hook(id, dimensions, corners, points, migration_bytes);
}

void rankscope_mesh_neighbours(uint64_t id, int count, const uint64_t* neighbours, const int64_t* bytes) {
  FIND(neighbours);
  if (hook) hook(id, count, neighbours, bytes);
}

void rankscope_mesh_refine(uint64_t parent, int count, const uint64_t* children) {
  FIND(refine);
  if (hook) hook(parent, count, children);
}

void rankscope_mesh_coarsen(int count, const uint64_t* children, uint64_t parent) {
  FIND(coarsen);
  if (hook) hook(count, children, parent);
}

void rankscope_mesh_move(uint64_t id, int rank) {
  FIND(move);
  if (hook) hook(id, rank);
}

void rankscope_mesh_remove(uint64_t id) {
  FIND(remove);
  if (hook) hook(id);
}

void rankscope_mesh_redescribe(void) {
  FIND(redescribe);
  if (hook) hook();
}

void rankscope_mesh_begin(void) {
  FIND(begin);
  if (hook) hook();
}

void rankscope_mesh_end(uint64_t id) {
  FIND(end);
  if (hook) hook(id);
}

void rankscope_mesh_end_batch(int count, const uint64_t* ids) {
  FIND(end_batch);
  if (hook) hook(count, ids);
}

int rankscope_mesh_metric(const char* name) {
  FIND(metric);
  return hook ? hook(name) : 0;
}

void rankscope_mesh_cost(uint64_t id, int metric, double value) {
  FIND(cost);
  if (hook) hook(id, metric, value);
}

void rankscope_mesh_step(void) {
  FIND(step);
  if (hook) hook();
}
