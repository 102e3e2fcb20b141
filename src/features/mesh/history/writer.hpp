// Writes a rank's mesh stream in memory, for readers of other formats, generators and tests.
//
//   mesh::Writer writer(trace.ranks[0]);
//   const uint64_t slot = writer.element({.id = 7});
//   writer.neighbours(slot, std::vector<mesh::Link>{{8, 64}});
//   writer.costs(0, std::vector{0.5F});
//   writer.step(0);
#pragma once

#include <span>
#include <string_view>

#include "features/mesh/history/history.hpp"
#include "format/mesh_records.hpp"

namespace rankscope::mesh {

struct Element {
  uint64_t id = 0;
  int dimensions = 0;  ///< 0 without a position, else 2 or 3
  Point centre{}, extent{};
  uint64_t migration_bytes = 0;
  bool is_pinned = false;
  std::span<const Point> corners;  ///< in place of the centre and the extent
};

/// An element sends `bytes` to `neighbour` in each step.
struct Link {
  uint64_t neighbour = 0;
  uint64_t bytes = 0;
};

/// Each call appends one record; see format/mesh_records.hpp. It checks nothing.
class Writer {
 public:
  /// Adds a raw stream to the rank, which must stay where it is.
  explicit Writer(Rank& rank);

  /// Returns its slot.
  uint64_t element(const Element& element);
  void neighbours(uint64_t slot, std::span<const Link> links);
  void remove(uint64_t slot);
  /// These two only say who inherits. The old elements still need `remove`, and the new ones `element`.
  void refine(uint64_t parent, std::span<const uint64_t> children);
  void coarsen(uint64_t parent, std::span<const uint64_t> children);
  void metric(uint64_t number, std::string_view name);
  /// For the live slots in their order, less the first `skipped`. They count for this step alone.
  void costs(uint64_t metric, std::span<const float> values, uint64_t skipped = 0);
  void departed(uint64_t id, std::optional<uint64_t> slot, uint64_t metric, float cost);
  void claim(uint64_t id, std::string_view verb);
  void misuse(uint64_t times, std::string_view sentence);
  /// Either all of a rank's steps have an interval, or none.
  void step(uint64_t number, std::optional<Interval> interval = std::nullopt);

 private:
  void add_number(uint64_t value);
  void add_bytes(std::span<const std::byte> values);
  void add_text(std::string_view text);
  void add_family(format::MeshRecord type, uint64_t parent, std::span<const uint64_t> children);
  void end_record(format::MeshRecord type);

  Rank* rank_;
  size_t raw_stream_;
  std::vector<uint64_t> ids_;  ///< by slot
  std::vector<uint8_t> fields_;
};

}  // namespace rankscope::mesh
