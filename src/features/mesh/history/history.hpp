// A mesh and its costs, step by step, from the mesh streams of a trace. One step is in memory at a time.
#pragma once

#include <array>
#include <memory>

#include "trace/model/trace.hpp"

namespace rankscope::mesh {

using Point = std::array<double, 3>;

/// Elements by index, in the order of their ids, with their edges. Steps share it while nothing changes.
struct Graph {
  int dimensions = 0;  ///< 0 if there are no positions
  std::vector<uint64_t> ids;
  std::vector<Point> centres, extents;  ///< empty if there are no positions
  /// Empty if all have a position, or none. Such an element's centre is a stand-in among its neighbours', for
  /// partitioners alone.
  std::vector<uint8_t> lacks_position;
  std::vector<uint32_t> first_corner;  ///< size() + 1 indexes of `corners`; empty if all are boxes
  std::vector<Point> corners;
  std::vector<float> migration_bytes;
  std::vector<uint8_t> levels;     ///< of refinement: 0 for the largest elements of the run
  std::vector<uint8_t> is_pinned;  ///< empty if none is

  /// Each edge is there from both ends, once, and none is a loop.
  std::vector<int64_t> first_edge{0};
  std::vector<int32_t> neighbours;
  std::vector<float> sent_bytes;  ///< from this end
  std::vector<float> edge_bytes;  ///< both ways together

  size_t size() const { return ids.size(); }
  bool has_position(size_t element) const {
    return !centres.empty() && (lacks_position.empty() || lacks_position[element] == 0);
  }
  bool operator==(const Graph&) const = default;
};

/// An element of this step takes `share` of the cost of one of the last step.
struct Inheritance {
  int32_t element, from;
  float share;
};

/// A part of an element's cost that fell on another rank than its owner, before it moved in that step.
struct Stray {
  int32_t element, rank;
  size_t metric;
  float cost;
};

struct Step {
  int64_t index = 0;                 ///< from 0
  int64_t number = 0;                ///< as the source counts
  std::optional<Interval> interval;  ///< from the earliest rank's begin to the latest one's end
  std::shared_ptr<const Graph> graph;
  std::vector<int32_t> owners;            ///< the recorded ranks
  std::vector<std::vector<float>> costs;  ///< by metric, then element
  std::vector<Stray> strays;
  /// Empty if `graph` is the last step's. Else sorted by element; an element that is wholly new has none.
  std::vector<Inheritance> inheritance;
  int64_t refined = 0, coarsened = 0;  ///< parents
  std::vector<uint8_t> has_moved;      ///< it, or what it inherits from, had another owner in the last step
};

bool has_mesh(const Trace& trace);

class History {
 public:
  /// Throws, with the way to get one, if the trace has no mesh. `name` is for messages.
  History(const Trace& trace, const std::string& name);
  History(History&& other) noexcept;
  ~History();

  /// The steps that all ranks with a mesh have ended.
  int64_t size() const;
  const std::vector<std::string>& metrics() const;
  /// The metric of that name, or without one the first that has any costs. Throws if it is unknown.
  size_t find_metric(const std::optional<std::string>& name) const;
  /// Is any cost in the metric 0?
  bool has_times() const;
  /// Of every step, without reading it.
  const std::vector<std::optional<Interval>>& intervals() const;

  /// The next step, which lasts until the next call; null after the last.
  const Step* next();

  /// Wrong use and damage, in the steps so far.
  std::vector<std::string> warnings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope::mesh
