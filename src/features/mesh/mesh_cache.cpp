#include "features/mesh/mesh_cache.hpp"

#include <numeric>
#include <unordered_set>

#include "base/error.hpp"
#include "engine/replay/fit.hpp"
#include "features/mesh/balance/trial.hpp"
#include "features/mesh/history/measures.hpp"

namespace rankscope::server {
namespace {

constexpr size_t mesh_frame_budget = size_t{768} << 20;
constexpr size_t most_mesh_frames = 1024;
/// One for each of the pictures side by side. Each holds a whole step, with its edges.
constexpr size_t most_mesh_players = 2;

template <class... Vectors>
size_t bytes_in_vectors(const Vectors&... vectors) {
  return ((vectors.size() * sizeof(typename Vectors::value_type)) + ...);
}

std::shared_ptr<const MeshShape> make_mesh_shape(const mesh::Graph& graph) {
  auto shape = std::make_shared<MeshShape>();
  shape->graph.dimensions = graph.dimensions;
  shape->graph.ids = graph.ids;
  shape->graph.centres = graph.centres;
  shape->graph.extents = graph.extents;
  shape->graph.lacks_position = graph.lacks_position;
  shape->graph.first_corner = graph.first_corner;
  shape->graph.corners = graph.corners;
  shape->graph.levels = graph.levels;
  if (!graph.centres.empty()) shape->low = shape->high = graph.centres.front();
  const auto enclose = [&](const mesh::Point& centre, const mesh::Point& extent) {
    for (size_t axis = 0; axis < 3; ++axis) {
      shape->low[axis] = std::min(shape->low[axis], centre[axis] - extent[axis] / 2);
      shape->high[axis] = std::max(shape->high[axis], centre[axis] + extent[axis] / 2);
    }
  };
  for (const mesh::Point& corner : graph.corners) enclose(corner, {});
  for (size_t element = 0; element < graph.centres.size(); ++element)
    if (graph.first_corner.empty() || graph.first_corner[element] == graph.first_corner[element + 1])
      enclose(graph.centres[element], graph.extents[element]);
  for (size_t element = 0; element < graph.size(); ++element)
    shape->most_sent_bytes =
        std::max(shape->most_sent_bytes,
                 std::accumulate(graph.sent_bytes.begin() + graph.first_edge[element],
                                 graph.sent_bytes.begin() + graph.first_edge[element + 1], 0.0F));
  return shape;
}

void measure_frame_halos(const mesh::Graph& graph, MeshFrame& frame) {
  frame.halo_bytes.resize(graph.size());
  for (size_t element = 0; element < graph.size(); ++element)
    for (int64_t edge = graph.first_edge[element]; edge < graph.first_edge[element + 1]; ++edge)
      if (frame.parts[graph.neighbours[edge]] != frame.parts[element]) {
        frame.halo_bytes[element] += graph.sent_bytes[edge];
        ++frame.cut;
      }
  frame.cut /= 2;
}

}  // namespace

/// Goes through the steps with one division.
struct MeshCache::Player {
  MeshDivision division;
  mesh::History history;
  std::optional<balance::Trial> trial;
  std::vector<double> imbalances;
  std::shared_ptr<const mesh::Graph> graph;
  std::shared_ptr<const MeshShape> shape;

  Player(const Trace& trace, const std::string& name, const MeshDivision& wanted)
      : division(wanted), history(trace, name) {
    if (division.is_recorded()) return;
    balance::Setup setup{.method = division.method,
                         .policy = balance::parse_policy(division.policy),
                         .parts = division.parts,
                         .recorded_ranks = static_cast<int>(trace.ranks.size()),
                         .takes_recorded_times = history.has_times()};
    if (setup.parts == setup.recorded_ranks)
      for (const Rank& rank : trace.ranks) setup.hosts.push_back(rank.host);
    trial.emplace(std::move(setup), simulation::fit_machine(trace), division.metric);
  }

  int64_t next_index() const { return std::ssize(imbalances); }

  /// `known` is the step's shape, if a frame still has it.
  std::shared_ptr<const MeshFrame> advance(std::weak_ptr<const MeshShape>& known) {
    const mesh::Step* step = history.next();
    if (step == nullptr) throw Error("the mesh's records end before step {}", next_index());
    if (const auto shared = known.lock())
      shape = shared;
    else if (step->graph != graph)
      shape = make_mesh_shape(*step->graph);
    known = shape;
    graph = step->graph;
    auto frame = std::make_shared<MeshFrame>(
        MeshFrame{.division = division, .index = step->index, .number = step->number, .shape = shape});
    if (division.metric < step->costs.size()) frame->costs = step->costs[division.metric];
    if (trial) {
      trial->advance(*step);
      frame->parts.assign(trial->parts().begin(), trial->parts().end());
      frame->has_moved.assign(trial->moved().begin(), trial->moved().end());
    } else {
      frame->parts = step->owners;
      frame->has_moved = step->has_moved;
    }
    frame->costs.resize(graph->size());
    frame->has_moved.resize(graph->size());
    const int used = frame->parts.empty() ? 0 : std::ranges::max(frame->parts) + 1;
    frame->loads = mesh::loads_of(frame->costs, frame->parts, std::max(used, division.parts));
    if (!trial) mesh::charge_strays(*step, division.metric, frame->loads);
    imbalances.push_back(mesh::imbalance_of(frame->loads));
    frame->imbalances = imbalances;
    measure_frame_halos(*graph, *frame);
    return frame;
  }
};

MeshCache::MeshCache(const Engine& engine) : trace_(engine.trace) {}
MeshCache::~MeshCache() = default;

const MeshOutline& MeshCache::outline(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  if (!outline_) {
    const mesh::History history(trace_, name);
    outline_ = {history.metrics(), history.find_metric(std::nullopt), history.intervals()};
  }
  return *outline_;
}

std::shared_ptr<const MeshFrame> MeshCache::frame(const std::string& name, const MeshDivision& division,
                                                  int64_t index) const {
  const size_t steps = outline(name).intervals.size();
  const std::scoped_lock lock(mutex_);
  shapes_.resize(steps);
  const auto kept = std::ranges::find_if(
      frames_, [&](const auto& frame) { return frame->index == index && frame->division == division; });
  if (kept != frames_.end()) {
    frames_.splice(frames_.begin(), frames_, kept);
    return frames_.front();
  }
  // It is out of the list meanwhile, so that one that throws halfway through a step is dropped.
  std::unique_ptr<Player> player = take_player(name, division, index);
  while (player->next_index() <= index) keep(player->advance(shapes_[player->next_index()]));
  players_.push_front(std::move(player));
  return frames_.front();
}

std::unique_ptr<MeshCache::Player> MeshCache::take_player(const std::string& name,
                                                          const MeshDivision& division, int64_t index) const {
  const auto same = std::ranges::find(players_, division, &Player::division);
  if (same != players_.end()) {
    std::unique_ptr<Player> player = std::move(*same);
    players_.erase(same);
    if (player->next_index() <= index) return player;
  }
  if (players_.size() == most_mesh_players) players_.pop_back();
  return std::make_unique<Player>(trace_, name, division);
}

void MeshCache::keep(std::shared_ptr<const MeshFrame> frame) const {
  frames_.remove_if(
      [&](const auto& old) { return old->index == frame->index && old->division == frame->division; });
  frames_.push_front(std::move(frame));
  std::unordered_set<const MeshShape*> counted;
  size_t bytes = 0;
  size_t fitting = 0;
  for (const auto& kept : frames_) {
    const mesh::Graph& graph = kept->shape->graph;
    bytes += bytes_in_vectors(kept->costs, kept->halo_bytes, kept->parts, kept->has_moved, kept->loads,
                              kept->imbalances);
    if (counted.insert(kept->shape.get()).second)
      bytes += bytes_in_vectors(graph.ids, graph.centres, graph.extents, graph.first_corner, graph.corners,
                                graph.levels);
    if (bytes <= mesh_frame_budget) ++fitting;
  }
  frames_.resize(std::min(frames_.size(), std::clamp(fitting, most_mesh_players, most_mesh_frames)));
}

}  // namespace rankscope::server
