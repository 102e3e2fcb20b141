#include "features/profile/call_tree.hpp"

#include <map>
#include <unordered_map>

#include "engine/by_rank.hpp"
#include "engine/time/io_pieces.hpp"
#include "engine/time/samples.hpp"
#include "engine/time/time_use.hpp"
#include "features/common/describe.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {
namespace {

/// A site under one chain of enclosing calls. A parent comes before its children.
struct CallPath {
  NodeId parent;
  SiteId site;
  uint64_t calls = 0;
  Time total = 0;
  bool is_on_file = false;
};

std::vector<CallPath> paths_on_rank(const Trace& trace, const Selection& selection, int number,
                                    const Rank& rank) {
  std::vector<CallPath> paths;
  std::unordered_map<uint64_t, NodeId> known;
  std::vector<NodeId> stack;
  for (const Call& call : rank.calls) {
    stack.resize(call.depth);
    const NodeId parent = stack.empty() ? NodeId() : stack.back();
    const auto [entry, is_new] = known.try_emplace(uint64_t{parent} << 32 | call.site, paths.size());
    if (is_new) paths.push_back({parent, call.site});
    stack.push_back(entry->second);
    if (!selection.touches(number, call) || trace.role_of(call) == DeviceRole::idle) continue;
    paths[entry->second].calls += rank.count_of(call);
    paths[entry->second].total += rank.busy_part(call, selection.overlap(number, {call.enter, call.leave}));
  }
  std::map<uint32_t, CallPath> on_files;
  io::Scope{trace, selection}.for_each_piece_between_calls(number, [&](const io::Piece& piece) {
    CallPath& path = on_files[piece.call->site];
    path = {{}, piece.call->site, path.calls + piece.count, path.total + piece.time, true};
  });
  for (const auto& [site, path] : on_files) paths.push_back(path);
  return paths;
}

class TreeBuilder {
 public:
  TreeBuilder(const Trace& trace, size_t ranks)
      : trace_(trace), frames_(trace.frames.size()), own_times_(ranks) {}

  /// Before any calls, which may hang on what the samples show.
  void add_samples(const SampledByRank& sampled) {
    std::map<uint32_t, Time> all;
    for (const auto& rank : sampled)
      for (const auto& [frame, time] : rank) all[frame] += time;
    for (const auto& [frame, time] : all) charge(FrameId(frame), time);
    for (size_t rank = 0; rank < sampled.size(); ++rank)
      for (const auto& [frame, time] : sampled[rank]) add_own(rank, frames_[frame], time);
    for (size_t id = 0; id < nodes_.size(); ++id)
      if (const auto [entry, is_new] = only_sampled_.try_emplace(nodes_[id].name, id); !is_new)
        entry->second = {};
  }

  void add_calls(size_t rank, const std::vector<CallPath>& paths) {
    std::vector<NodeId> ids;
    ids.reserve(paths.size());
    for (const CallPath& path : paths) {
      const Function& function = trace_.function_of(path.site);
      const NodeId parent = path.parent.exists() ? ids[path.parent] : caller_of(path);
      ids.push_back(child(parent, function.name, trace_.sites[path.site].location));
      TreeNode& node = nodes_[ids.back()];
      node.is_mpi = is_mpi(function.kind);
      node.calls += path.calls;
      add_own(rank, ids.back(), path.total);
      if (path.parent.exists()) add_own(rank, parent, -path.total);
    }
  }

  /// No sample is taken then, so it has no place in the code.
  void add_off_cpu(size_t rank, const TimeByUse& use) {
    for (const auto& [spent, name] :
         {std::pair(Spent::kernel, "(kernel)"), std::pair(Spent::asleep, "(asleep)"),
          std::pair(Spent::descheduled, "(without a core)")}) {
      if (use[spent] == 0) continue;
      const NodeId node = child({}, name, LocationId(0));
      nodes_[node].is_off_cpu = true;
      add_own(rank, node, use[spent]);
    }
  }

  std::vector<TreeNode> finish() {
    // A child comes after its parent, so the last node's total is always whole.
    for (std::map<uint32_t, Time>& totals : own_times_)
      while (!totals.empty()) {
        const auto [id, total] = *totals.rbegin();
        totals.erase(id);
        nodes_[id].spread.add(total);
        if (nodes_[id].parent.exists()) totals[nodes_[id].parent] += total;
      }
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
  void add_own(size_t rank, NodeId node, Time time) {
    nodes_[node].self += time;
    own_times_[rank][node] += time;
  }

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

  /// A function whose callers are unknown is placed where the samples saw it, if that is one place.
  NodeId as_sampled(LocationId line, Time time) {
    const auto sampled = only_sampled_.find(trace_.locations[line].caller);
    const NodeId node =
        sampled != only_sampled_.end() && sampled->second.exists() ? sampled->second : function_at({}, line);
    lines_[{node, line}] += time;
    return node;
  }

  NodeId caller_of(const CallPath& path) {
    const SiteId id = path.site;
    const Time time = path.total;
    const Site& site = trace_.sites[id];
    const std::string& caller = trace_.locations[site.location].caller;
    if (!site.callers.exists() &&
        (caller.empty() || !(path.is_on_file || is_mpi(trace_.function_of(id).kind))))
      return {};
    NodeId node;
    if (site.callers.exists()) {
      const Frame& outer = trace_.frames[site.callers];
      node =
          function_at(outer.parent.exists() ? charge(site.callers, time) : as_sampled(outer.location, time),
                      site.location);
      lines_[{node, site.location}] += time;
    } else {
      node = as_sampled(site.location, time);
    }
    return site.through.exists() ? child(node, entry_of(trace_, id), LocationId(0)) : node;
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
  std::vector<std::map<uint32_t, Time>> own_times_;      ///< by selected rank and node
  std::map<std::pair<uint32_t, uint32_t>, Time> lines_;  ///< by node and location
  std::map<std::string, NodeId> only_sampled_;           ///< none for a function that has several nodes
};

}  // namespace

SampledByRank sampled_by_rank(const Trace& trace, const Selection& selection) {
  return map_ranks(trace, selection, [&](int number, const Rank& rank) {
    std::map<uint32_t, Time> innermost;
    for (const Sample& sample : rank.samples)
      if (selection.contains(number, sample.time)) innermost[sample.frame] += trace.sample_period;
    std::map<uint32_t, Time> own;
    for (const auto& [frame, time] : innermost) own[own_frame(trace, FrameId(frame))] += time;
    return own;
  });
}

std::vector<TreeNode> call_tree(const Run& run, const SampledByRank& sampled) {
  TreeBuilder builder(run.trace, sampled.size());
  builder.add_samples(sampled);
  const auto paths = share_ranks(run.trace, run.selection, [&](int number, const Rank& rank) {
    return paths_on_rank(run.trace, run.selection, number, rank);
  });
  const auto time = run.engine.get<TimeUse>(run.selection);
  for (size_t rank = 0; rank < paths.size(); ++rank) {
    builder.add_calls(rank, paths[rank]);
    builder.add_off_cpu(rank, time->ranks[rank]);
  }
  return builder.finish();
}

}  // namespace rankscope
