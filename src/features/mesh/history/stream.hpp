// One rank's mesh stream, read a step at a time. It points into the trace's bytes, and copies few of them.
#pragma once

#include <map>

#include "features/mesh/history/complaints.hpp"
#include "features/mesh/history/records.hpp"

namespace rankscope::mesh {

/// An element that the rank holds.
struct Slot {
  uint64_t number = 0;
  uint64_t id = 0;
  std::span<const uint8_t> shape;  ///< the fields of its `element` record
  std::span<const uint8_t> links;  ///< those of its `neighbours` record after the slot, if it has one
  int32_t element = 0;             ///< its index in the graph
  bool is_gone = false;
};

/// A refinement, with one old id, or a coarsening, with one new id.
struct Family {
  bool is_refinement = false;
  std::vector<uint64_t> old_ids, new_ids;
};

/// An element that had a cost on the rank, and then left it in the same step.
struct Departure {
  Slot slot;  ///< without neighbours; without a shape if it was never described
  std::vector<std::pair<size_t, float>> costs;  ///< each with its metric in the history
};

/// The rank let go of an element that it had not described.
struct Claim {
  uint64_t id = 0;
  std::string_view verb;
};

/// What a first pass over a stream finds.
struct Survey {
  std::vector<int64_t> step_numbers;
  std::map<uint64_t, std::string> metric_names;  ///< by the rank's own numbers
  std::map<uint64_t, bool> has_costs;
  double widest = 0;  ///< element
};

Survey survey_stream(const RawStream& raw_stream);

class Stream {
 public:
  /// `metrics` turns the rank's numbers into the history's.
  Stream(int rank, const RawStream& raw_stream, std::map<uint64_t, size_t> metrics);

  /// Reads up to the next `step` record. Says whether the rank's elements or their neighbours changed.
  bool read_step(int64_t number, Complaints& complaints);

  int rank() const { return rank_; }
  std::vector<Slot>& slots() { return slots_; }
  /// Of the step that was read last, in their order.
  const std::vector<Family>& families() const { return families_; }
  std::vector<Departure>& departures() { return departures_; }
  const std::vector<Claim>& claims() const { return claims_; }
  const std::vector<uint64_t>& removed_ids() const { return removed_ids_; }
  std::string place() const;
  /// Adds that step's costs, by metric and `Slot::element`.
  void add_costs(std::vector<std::vector<float>>& costs, Complaints& complaints) const;

 private:
  void read(const Record& record, Complaints& complaints);
  Slot* read_slot(format::ByteReader& reader);
  void read_family(format::ByteReader& reader, bool is_refinement);
  void read_departure(format::ByteReader& reader);
  void read_misuse(format::ByteReader& reader, Complaints& complaints) const;
  void drop_replaced(size_t first_new);

  int rank_;
  format::ByteReader bytes_;
  std::map<uint64_t, size_t> metrics_;
  int64_t step_ = 0;
  bool has_changed_ = false;
  uint64_t slot_count_ = 0;
  std::vector<Slot> slots_;  ///< by number; between steps only the live ones
  std::vector<Family> families_;
  std::vector<Departure> departures_;
  std::vector<Claim> claims_;
  std::vector<uint64_t> removed_ids_;
  std::vector<std::span<const uint8_t>> cost_records_;
};

}  // namespace rankscope::mesh
