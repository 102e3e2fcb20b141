#include "features/mesh/history/assembly.hpp"

#include <fmt/core.h>

#include <cmath>
#include <ranges>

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
  std::vector<HeldSlot> held = slots_by_id(streams);
  Census census;
  const auto is_held = [&](uint64_t id) { return std::ranges::binary_search(held, id, {}, &HeldSlot::id); };
  census.handovers = follow_departures(streams, is_held);
  std::map<uint64_t, HeldSlot> removed;
  for (const Handover& handover : census.handovers)
    if (!is_held(handover.heir))
      removed.try_emplace(handover.heir, HeldSlot{handover.heir, &handover.departure->slot, handover.rank});
  census.has_removed = !removed.empty();
  for (const auto& [id, slot] : removed) held.push_back(slot);
  std::ranges::inplace_merge(held, held.end() - std::ssize(removed), {}, &HeldSlot::id);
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
  graph.lacks_position.assign(size, 1);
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
      graph.lacks_position[element] = 0;
    }
    add_corners(graph, element, shape);
  }
  if (graph.dimensions == 0 || std::ranges::count(graph.lacks_position, 1) == 0)
    graph.lacks_position = std::vector<uint8_t>();
}

void add_stand_in_centres(Graph& graph) {
  if (graph.lacks_position.empty()) return;
  const auto mean_of = [&](const auto& elements, Point otherwise) {
    double count = 0;
    for (const size_t element : elements) {
      if (!graph.has_position(element)) continue;
      ++count;
      for (size_t axis = 0; axis < 3; ++axis)
        otherwise[axis] = std::lerp(otherwise[axis], graph.centres[element][axis], 1 / count);
    }
    return otherwise;
  };
  const Point middle = mean_of(std::views::iota(size_t{0}, graph.size()), {});
  for (size_t element = 0; element < graph.size(); ++element)
    if (!graph.has_position(element))
      graph.centres[element] = mean_of(std::span(graph.neighbours.begin() + graph.first_edge[element],
                                                 graph.neighbours.begin() + graph.first_edge[element + 1]),
                                       middle);
}

}  // namespace rankscope::mesh
