// Turns whole snapshots of a mesh, one for each step, into the changes that mesh streams hold.
#pragma once

#include <algorithm>
#include <limits>

#include "features/mesh/history/writer.hpp"

namespace rankscope::loads {

struct Link {
  uint64_t id = 0;
  uint64_t bytes = 0;  ///< sent to it

  bool operator==(const Link&) const = default;
};

struct Item {
  uint64_t id = 0;
  int rank = 0;
  bool is_pinned = false;
  uint64_t bytes = 0;  ///< to migrate
  mesh::Point centre{}, extent{};
  std::optional<uint64_t> parent;  ///< in the tree of refinement
  std::vector<Link> links;
  bool has_position = true;  ///< if the mesh has any

  bool operator==(const Item&) const = default;
};

struct Snapshot {
  int64_t number = 0;
  std::vector<Item> items;   ///< with distinct ids, in any order
  std::vector<float> costs;  ///< by item, then metric
};

/// Small enough that sums of such costs or bytes fit their types.
constexpr double largest_amount = 1e15;
inline bool is_amount(double value) { return value >= 0 && value <= largest_amount; }

class MeshDraft {
 public:
  /// `metrics` are those after the time. `dimensions` is 0 if there are no positions.
  MeshDraft(size_t rank_count, int dimensions, const std::vector<std::string>& metrics = {});

  void add(Snapshot snapshot);
  Trace finish(std::string format);

 private:
  struct Held {
    Item item;
    uint32_t slot = 0;
    uint32_t row = 0;  ///< in its snapshot
  };

  void write_adaptation(const std::vector<Held>& now);
  void write_changes(std::vector<Held>& now);
  void write_costs(const std::vector<Held>& now, const std::vector<float>& costs);

  Trace trace_;
  int dimensions_;
  size_t metric_count_;
  std::vector<mesh::Writer> writers_;  ///< by rank
  std::vector<Held> last_;             ///< by id
};

}  // namespace rankscope::loads
