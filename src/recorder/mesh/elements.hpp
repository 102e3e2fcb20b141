// The elements that this rank holds, their costs in this step, and what changed since the last. The caller
// locks. A step without changes costs one pass over each metric.
#pragma once

#include <array>

#include "recorder/core/word_map.hpp"
#include "recorder/mesh/records.hpp"

namespace rankscope::recorder::mesh {

constexpr uint32_t most_metrics = 64;

struct Cost {
  uint64_t id;
  float value;
  uint32_t metric;
};

/// Where a thread's nth cost of the last step went. Its nth of this step most likely goes there too.
struct Route {
  List<uint32_t> rows;
  size_t position = 0;
};

class Elements {
 public:
  /// `fields` are those of its `element` record.
  void describe(uint64_t id, const Bytes& fields);
  /// `list` is its `neighbours` record, less the slot.
  void set_neighbours(uint64_t id, const Bytes& list);
  void refine(uint64_t parent, std::span<const uint64_t> children);
  void coarsen(std::span<const uint64_t> children, uint64_t parent);
  /// `verb` says how, for a warning.
  void let_go(uint64_t id, const char* verb);
  void doubt_all();

  /// -1 if there are too many.
  int metric(std::string_view name);
  uint32_t metric_count() const { return metric_count_.load(std::memory_order_relaxed); }
  void add(std::span<const Cost> costs, Route& route);

  /// All of the step's records but its last. The caller clears them.
  Bytes& end_step();

 private:
  static constexpr uint32_t no_row = UINT32_MAX;
  static constexpr uint64_t no_slot = UINT64_MAX;

  enum class State : uint8_t {
    unknown,   ///< only mentioned so far
    promised,  ///< made by refining or coarsening, and not yet described
    held,
    gone,
    doubted,  ///< gone, unless it is described again
  };

  struct Row {
    uint64_t slot = no_slot;
    uint64_t digest = 0;  ///< of its description
    uint8_t* neighbours = nullptr;
    uint32_t neighbours_size = 0;
    State state = State::unknown;
    bool is_fresh = false;  ///< described in this step
    bool has_new_neighbours = false;
  };

  /// `to` takes one of `parts` of what `from` still has.
  struct Bequest {
    uint32_t from, to, parts;
  };

  uint32_t row_of(uint64_t id);
  void index(uint64_t id, uint32_t row);
  void adapt(format::MeshRecord type, uint64_t parent, std::span<const uint64_t> children);
  void bequeath(uint64_t from, uint64_t to, size_t parts);
  void carry(const Bequest& bequest);
  void write_changes();
  void write_departure(uint32_t row);
  void write_costs(uint32_t metric);
  void drop_departed();

  /// A row for each id that is held or was mentioned in this step. A step begins with them in slot order.
  List<uint64_t> ids_;
  List<Row> rows_;
  std::array<List<double>, most_metrics> costs_;  ///< may be shorter than the rows
  WordMap<uint32_t> rows_by_id_;
  uint32_t row_of_zero_ = no_row;  ///< the map has no such key
  uint32_t last_row_ = 0;

  List<Bequest> bequests_;
  List<uint32_t> held_;  ///< rows, by slot
  uint64_t slot_count_ = 0;
  bool has_changed_ = false;
  bool is_redescribed_ = false;

  std::array<uint64_t, most_metrics> metric_digests_{};
  std::atomic<uint32_t> metric_count_ = 0;
  Bytes out_, fields_;
};

}  // namespace rankscope::recorder::mesh
