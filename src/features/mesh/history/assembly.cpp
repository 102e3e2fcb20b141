#include "features/mesh/history/assembly.hpp"

#include <fmt/core.h>

namespace rankscope::mesh {
namespace {

struct HeldSlot {
  uint64_t id;
  Slot* slot;
  int32_t rank;
};

std::vector<HeldSlot> slots_by_id(std::vector<Stream>& streams) {
  size_t count = 0;
  for (Stream& stream : streams) count += stream.slots().size();
  std::vector<HeldSlot> held;
  held.reserve(count);
  for (Stream& stream : streams)
    for (Slot& slot : stream.slots()) held.push_back({slot.id, &slot, stream.rank()});
  std::ranges::stable_sort(held, {}, &HeldSlot::id);
  return held;
}

void add_corners(Graph& graph, size_t element, const Shape& shape) {
  if (shape.corner_count == 0 && graph.first_corner.empty()) return;
  graph.first_corner.resize(element + 1);
  graph.corners.insert(graph.corners.end(), shape.corners.begin(),
                       shape.corners.begin() + shape.corner_count);
  graph.first_corner.push_back(graph.corners.size());
}

}  // namespace

Census take_census(std::vector<Stream>& streams, const std::string& place, Complaints& complaints) {
  const std::vector<HeldSlot> held = slots_by_id(streams);
  Census census;
  census.ids.reserve(held.size());
  census.owners.reserve(held.size());
  census.slots.reserve(held.size());
  for (const auto& [id, slot, rank] : held) {
    if (census.ids.empty() || census.ids.back() != id) {
      census.ids.push_back(id);
      census.owners.push_back(rank);
      census.slots.push_back(slot);
    } else {
      complaints.add("duplicate",
                     fmt::format("{0}: element {1} is held by ranks {2} and {3}; it counts once, on "
                                 "rank {2}, with the costs of both",
                                 place, id, census.owners.back(), rank));
    }
    slot->element = static_cast<int32_t>(census.ids.size() - 1);
  }
  return census;
}

void add_shapes(Graph& graph, const Census& census, const std::string& place, Complaints& complaints) {
  const size_t size = census.ids.size();
  graph.migration_bytes.resize(size);
  for (size_t element = 0; element < size; ++element) {
    const Shape shape = read_shape(census.slots[element]->shape);
    if (shape.is_damaged)
      complaints.add("shape",
                     fmt::format("{}: element {} has no valid position", place, census.ids[element]));
    graph.migration_bytes[element] = shape.migration_bytes;
    if (shape.is_pinned) {
      graph.is_pinned.resize(size);
      graph.is_pinned[element] = 1;
    }
    if (shape.dimensions > graph.dimensions) {
      graph.dimensions = shape.dimensions;
      graph.centres.resize(size);
      graph.extents.resize(size);
    }
    if (shape.dimensions > 0) {
      graph.centres[element] = shape.centre;
      graph.extents[element] = shape.extent;
    }
    add_corners(graph, element, shape);
  }
}

}  // namespace rankscope::mesh
