// Steps of one trace's mesh, ready to draw. A history can only be read forwards, so the latest frames are
// kept, within a budget; going back past them reads it again from the start.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "engine/engine.hpp"
#include "features/mesh/history/history.hpp"

namespace rankscope::server {

/// What it takes to draw a graph. It has no edges, which are most of a graph's size.
struct MeshShape {
  mesh::Graph graph;
  mesh::Point low{}, high{};  ///< corners of the box around all elements
  float most_sent_bytes = 0;  ///< by one element, to all its neighbours
};

/// Who divides the mesh, and by which costs.
struct MeshDivision {
  std::string method, policy;
  int parts = 0;
  size_t metric = 0;

  bool is_recorded() const { return method == "recorded"; }
  bool operator==(const MeshDivision&) const = default;
};

struct MeshFrame {
  MeshDivision division;
  int64_t index = 0, number = 0;
  std::shared_ptr<const MeshShape> shape;
  std::vector<float> costs, halo_bytes;  ///< these four are by element
  std::vector<int32_t> parts;
  std::vector<uint8_t> has_moved;
  std::vector<double> loads;       ///< by part
  std::vector<double> imbalances;  ///< of the steps up to this one
  int64_t cut = 0;
};

struct MeshOutline {
  std::vector<std::string> metrics;
  size_t usual_metric = 0;
  std::vector<std::optional<Interval>> intervals;  ///< by step
};

class MeshCache {
 public:
  explicit MeshCache(const Engine& engine);
  ~MeshCache();

  /// Throws if the trace has no mesh, calling it `name`.
  const MeshOutline& outline(const std::string& name) const;
  /// Throws if the balancer fails. `index` must be that of a step.
  std::shared_ptr<const MeshFrame> frame(const std::string& name, const MeshDivision& division,
                                         int64_t index) const;

 private:
  struct Player;

  std::unique_ptr<Player> take_player(const std::string& name, const MeshDivision& division,
                                      int64_t index) const;
  void keep(std::shared_ptr<const MeshFrame> frame) const;

  const Trace& trace_;
  mutable std::mutex mutex_;
  mutable std::optional<MeshOutline> outline_;
  mutable std::vector<std::weak_ptr<const MeshShape>> shapes_;  ///< by step, so that all divisions share them
  mutable std::list<std::unique_ptr<Player>> players_;          ///< the latest used first
  mutable std::list<std::shared_ptr<const MeshFrame>> frames_;  ///< likewise
};

}  // namespace rankscope::server
