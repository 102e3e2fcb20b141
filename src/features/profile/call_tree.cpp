#include "features/profile/call_tree.hpp"

#include <map>
#include <unordered_map>

#include "engine/by_rank.hpp"
#include "engine/time/samples.hpp"
#include "features/common/describe.hpp"

namespace rankscope {
namespace {

/// A site under one chain of enclosing calls. A parent comes before its children.
struct CallPath {
  NodeId parent;
  SiteId site;
  uint64_t calls = 0;
  Time total = 0;
};

std::vector<CallPath> paths_on_rank(const Selection& selection, int number, const Rank& rank) {
  std::vector<CallPath> paths;
  std::unordered_map<uint64_t, NodeId> known;
  std::vector<NodeId> stack;
  for (const Call& call : rank.calls) {
    stack.resize(call.depth);
    const NodeId parent = stack.empty() ? NodeId() : stack.back();
    const auto [entry, is_new] = known.try_emplace(uint64_t{parent} << 32 | call.site, paths.size());
    if (is_new) paths.push_back({parent, call.site});
    stack.push_back(entry->second);
    if (!selection.touches(number, call)) continue;
    paths[entry->second].calls += rank.count_of(call);
    paths[entry->second].total += rank.busy_part(call, selection.overlap(number, {call.enter, call.leave}));
  }
  return paths;
}

class TreeBuilder {
 public:
  explicit TreeBuilder(const Trace& trace) : trace_(trace), frames_(trace.frames.size()) {}

  /// Before any calls, which may hang on what the samples show.
  void add_samples(const std::vector<Time>& sampled) {
    for (size_t frame = 0; frame < sampled.size(); ++frame)
      if (sampled[frame] > 0) nodes_[charge(FrameId(frame), sampled[frame])].self += sampled[frame];
    for (size_t id = 0; id < nodes_.size(); ++id)
      if (const auto [entry, is_new] = only_sampled_.try_emplace(nodes_[id].name, id); !is_new)
        entry->second = {};
  }

  void add_calls(const std::vector<CallPath>& paths) {
    std::vector<NodeId> ids;
    ids.reserve(paths.size());
    for (const CallPath& path : paths) {
      const Function& function = trace_.function_of(path.site);
      const NodeId parent = path.parent.exists() ? ids[path.parent] : caller_of(path.site, path.total);
      ids.push_back(child(parent, function.name, trace_.sites[path.site].location));
      TreeNode& node = nodes_[ids.back()];
      node.is_mpi = is_mpi(function.kind);
      node.calls += path.calls;
      node.self += path.total;
      if (path.parent.exists()) nodes_[parent].self -= path.total;
    }
  }

  std::vector<TreeNode> finish() {
    std::map<uint32_t, Time> costliest;
    for (const auto& [line, time] : lines_) {
      if (time < costliest[line.first]) continue;
      costliest[line.first] = time;
      nodes_[line.first].location = LocationId(line.second);
    }
    // The roots are the children of one more node.
    std::vector<std::vector<NodeId>> children(nodes_.size() + 1);
    for (size_t id = nodes_.size(); id-- > 0;) {
      TreeNode& node = nodes_[id];
      node.total += node.self;
      if (node.total == 0 && node.calls == 0 && children[id].empty()) continue;
      if (node.parent.exists()) nodes_[node.parent].total += node.total;
      children[node.parent.exists() ? node.parent : nodes_.size()].emplace_back(id);
    }
    return depth_first(children);
  }

 private:
  NodeId child(NodeId parent, const std::string& name, LocationId location) {
    const auto [entry, is_new] = known_.try_emplace({parent, name, location}, nodes_.size());
    if (is_new) nodes_.push_back({.parent = parent, .name = name, .location = location});
    return entry->second;
  }

  NodeId function_at(NodeId parent, LocationId line) {
    return child(parent, function_around(trace_.locations[line]), LocationId(0));
  }

  /// Gives the frame's node, and counts the time for each line on its stack.
  NodeId charge(FrameId frame, Time time) {
    if (!frame.exists()) return {};
    const auto [parent, line] = trace_.frames[frame];
    const NodeId above = charge(parent, time);
    if (!frames_[frame].exists()) frames_[frame] = function_at(above, line);
    lines_[{frames_[frame], line}] += time;
    return frames_[frame];
  }

  /// With no call path, the calling function is placed where the samples saw it, if that is one place.
  NodeId caller_of(SiteId id, Time time) {
    const Site& site = trace_.sites[id];
    const std::string& caller = trace_.locations[site.location].caller;
    if (!site.callers.exists() && (caller.empty() || !is_mpi(trace_.function_of(id).kind))) return {};
    const auto sampled = site.callers.exists() ? only_sampled_.end() : only_sampled_.find(caller);
    const NodeId node = sampled != only_sampled_.end() && sampled->second.exists()
                            ? sampled->second
                            : function_at(charge(site.callers, time), site.location);
    lines_[{node, site.location}] += time;
    return node;
  }

  std::vector<TreeNode> depth_first(std::vector<std::vector<NodeId>>& children) {
    std::vector<TreeNode> ordered;
    std::vector<std::pair<NodeId, NodeId>> pending;  // a node, and its parent's new number
    const auto push = [&](std::vector<NodeId>& siblings, NodeId parent) {
      std::ranges::sort(siblings, [&](NodeId left, NodeId right) {
        const TreeNode& a = nodes_[left];
        const TreeNode& b = nodes_[right];
        return std::tie(a.total, b.name, trace_.locations[b.location]) <
               std::tie(b.total, a.name, trace_.locations[a.location]);
      });
      for (const NodeId id : siblings) pending.emplace_back(id, parent);
    };
    push(children.back(), {});
    while (!pending.empty()) {
      const auto [id, parent] = pending.back();
      pending.pop_back();
      TreeNode& node = ordered.emplace_back(std::move(nodes_[id]));
      node.parent = parent;
      node.depth = parent.exists() ? ordered[parent].depth + 1 : 0;
      push(children[id], NodeId(ordered.size() - 1));
    }
    return ordered;
  }

  const Trace& trace_;
  std::vector<TreeNode> nodes_;
  std::map<std::tuple<uint32_t, std::string, uint32_t>, NodeId> known_;
  std::vector<NodeId> frames_;
  std::map<std::pair<uint32_t, uint32_t>, Time> lines_;  ///< by node and location
  std::map<std::string, NodeId> only_sampled_;           ///< none for a function that has several nodes
};

}  // namespace

std::vector<TreeNode> call_tree(const Trace& trace, const Selection& selection,
                                const std::vector<Time>& sampled) {
  TreeBuilder builder(trace);
  builder.add_samples(sampled);
  const auto on_rank = [&](int number, const Rank& rank) { return paths_on_rank(selection, number, rank); };
  for (const auto& paths : share_ranks(trace, selection, on_rank)) builder.add_calls(paths);
  return builder.finish();
}

}  // namespace rankscope
