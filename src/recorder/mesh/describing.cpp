// The calls that describe a mesh: checks their arguments, and passes them to the elements.
#include <cfloat>
#include <cinttypes>

#include "recorder/core/process.hpp"
#include "recorder/mesh/gathering.hpp"
#include "recorder/mesh/misuse.hpp"

namespace rankscope::recorder::mesh {
namespace {

Bytes given_fields;  // under `mesh_mutex`

template <class Action>
void if_listening(const Action& action) {
  if (!is_listening()) return;
  const KeepErrno keep;
  const Lock lock(mesh_mutex);
  action();
}

bool are_within(const double* values, int count, double least) {
  return values != nullptr && std::all_of(values, values + count,
                                          [&](double value) { return value >= least && value <= FLT_MAX; });
}

bool is_shape(int dimensions, int corners) {
  if (dimensions == 2) return corners == 3 || corners == 4;
  return dimensions == 3 && corners >= 4 && corners <= 8 && corners != 7;
}

uint64_t checked_bytes(uint64_t id, int64_t bytes) {
  if (bytes < 0) misuse("element %" PRIu64 " was given %" PRId64 " bytes, which count as 0", id, bytes);
  return std::max<int64_t>(bytes, 0);
}

void describe(uint64_t id, int dimensions, int corners, std::span<const double> reals,
              int64_t migration_bytes) {
  const bool is_wide = std::ranges::any_of(reals, format::is_wide);
  given_fields.start()
      .number(id)
      .number(dimensions)
      .number(is_wide ? format::wide_element : 0)
      .number(checked_bytes(id, migration_bytes))
      .number(corners);
  if (is_wide)
    given_fields.bytes(reals.data(), reals.size_bytes());
  else
    for (const double value : reals) given_fields.real(static_cast<float>(value));
  elements.describe(id, given_fields);
}

void describe_box(uint64_t id, int dimensions, const double* centre, const double* extent, int64_t bytes) {
  const bool has_position = (dimensions == 2 || dimensions == 3) &&
                            are_within(centre, dimensions, -FLT_MAX) && are_within(extent, dimensions, 0);
  if (!has_position && dimensions != 0)
    misuse("element %" PRIu64
           " has no position: a box needs 2 or 3 dimensions, a finite centre, and an "
           "extent that is not negative",
           id);
  const int kept = has_position ? dimensions : 0;
  std::array<double, 6> reals{};
  const double* end = std::copy_n(extent, kept, std::copy_n(centre, kept, reals.data()));
  describe(id, kept, 0, {static_cast<const double*>(reals.data()), end}, bytes);
}

void describe_cell(uint64_t id, int dimensions, int corners, const double* points, int64_t bytes) {
  if (!is_shape(dimensions, corners) || !are_within(points, dimensions * corners, -FLT_MAX)) {
    misuse("element %" PRIu64
           " has no position: a cell needs 3 or 4 finite corners in 2-D, and 4, 5, 6 or 8 "
           "in 3-D",
           id);
    return describe_box(id, 0, nullptr, nullptr, bytes);
  }
  describe(id, dimensions, corners, {points, static_cast<size_t>(dimensions) * corners}, bytes);
}

void give_neighbours(uint64_t id, int count, const uint64_t* neighbours, const int64_t* bytes) {
  if (count < 0 || (count > 0 && neighbours == nullptr))
    return misuse("the neighbours of element %" PRIu64 " have a negative count or no ids", id);
  if (count > 0 && bytes == nullptr)
    misuse("the neighbours of element %" PRIu64 " have no bytes, which count as 0", id);
  given_fields.start().number(count);
  for (int index = 0; index < count; ++index)
    given_fields.number(format::zigzag(static_cast<int64_t>(neighbours[index] - id)))
        .number(bytes != nullptr ? checked_bytes(id, bytes[index]) : 0);
  if (!is_abandoned) elements.set_neighbours(id, given_fields);
}

/// Costs so far belong to the old elements, even where a new one takes over an id.
bool prepare_to_adapt(uint64_t parent, int count, const uint64_t* children) {
  if (count <= 0 || children == nullptr) {
    misuse("element %" PRIu64 " was refined or coarsened without any children", parent);
    return false;
  }
  collect_costs();
  return true;
}

void move_element(uint64_t id, int rank) {
  if (rank < 0 || rank >= world_size)
    misuse("element %" PRIu64 " was moved to rank %d, which does not exist, and stays", id, rank);
  else if (rank != world_rank)
    elements.let_go(id, "moved");
}

int find_metric(const char* name) {
  constexpr size_t longest_name = 255;
  const bool has_name = name != nullptr && *name != '\0';
  const int metric = has_name ? elements.metric({name, strnlen(name, longest_name)}) : -1;
  if (!has_name) misuse("a metric has no name");
  if (has_name && metric < 0)
    misuse("metric '%.60s' is left out, since there may be only %u", name, most_metrics);
  return metric;
}

}  // namespace

// What librankscope.a calls. Programs keep their copy of it, so these names and their meaning are fixed.
RANKSCOPE_EXPORT int rankscope_record_mesh_active() { return is_listening() ? 1 : 0; }

RANKSCOPE_EXPORT void rankscope_record_mesh_element(uint64_t id, int dimensions, const double* centre,
                                                    const double* extent, int64_t migration_bytes) {
  if_listening([&] { describe_box(id, dimensions, centre, extent, migration_bytes); });
}

RANKSCOPE_EXPORT void rankscope_record_mesh_cell(uint64_t id, int dimensions, int corners,
                                                 const double* points, int64_t migration_bytes) {
  if_listening([&] { describe_cell(id, dimensions, corners, points, migration_bytes); });
}

RANKSCOPE_EXPORT void rankscope_record_mesh_neighbours(uint64_t id, int count, const uint64_t* neighbours,
                                                       const int64_t* bytes) {
  if_listening([&] { give_neighbours(id, count, neighbours, bytes); });
}

RANKSCOPE_EXPORT void rankscope_record_mesh_refine(uint64_t parent, int count, const uint64_t* children) {
  if_listening([&] {
    if (prepare_to_adapt(parent, count, children)) elements.refine(parent, {children, children + count});
  });
}

RANKSCOPE_EXPORT void rankscope_record_mesh_coarsen(int count, const uint64_t* children, uint64_t parent) {
  if_listening([&] {
    if (prepare_to_adapt(parent, count, children)) elements.coarsen({children, children + count}, parent);
  });
}

RANKSCOPE_EXPORT void rankscope_record_mesh_move(uint64_t id, int rank) {
  if_listening([&] { move_element(id, rank); });
}

RANKSCOPE_EXPORT void rankscope_record_mesh_remove(uint64_t id) {
  if_listening([&] { elements.let_go(id, "removed"); });
}

RANKSCOPE_EXPORT void rankscope_record_mesh_redescribe() {
  if_listening([] { elements.doubt_all(); });
}

RANKSCOPE_EXPORT int rankscope_record_mesh_metric(const char* name) {
  int metric = 0;
  if_listening([&] { metric = find_metric(name); });
  return metric;
}

RANKSCOPE_EXPORT void rankscope_record_mesh_step() { if_listening(end_step); }

}  // namespace rankscope::recorder::mesh
