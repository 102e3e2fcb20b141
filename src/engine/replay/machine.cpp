#include "engine/replay/machine.hpp"

#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope::simulation {
namespace {

int divided_up(int count, int parts) { return (count + parts - 1) / parts; }

/// Hosts are numbered in the order of their first ranks.
std::vector<int> placed_by_host(const std::vector<std::string>& hosts) {
  std::map<std::string_view, int> numbers;
  std::vector<int> nodes;
  nodes.reserve(hosts.size());
  for (const std::string& host : hosts)
    nodes.push_back(numbers.try_emplace(host, static_cast<int>(numbers.size())).first->second);
  return nodes;
}

std::vector<int> placed_in_blocks(const Machine& machine, int ranks) {
  const int block = machine.cores > 0 ? machine.cores : divided_up(ranks, std::max(machine.nodes, 1));
  std::vector<int> nodes(ranks);
  for (int rank = 0; rank < ranks; ++rank) nodes[rank] = rank / block;
  return nodes;
}

std::vector<int> placed_in_turn(const Machine& machine, int ranks) {
  const int needed = machine.cores > 0 ? divided_up(ranks, machine.cores) : ranks;
  const int used = machine.nodes > 0 ? machine.nodes : needed;
  std::vector<int> nodes(ranks);
  for (int rank = 0; rank < ranks; ++rank) nodes[rank] = rank % used;
  return nodes;
}

std::vector<int> placed_as_listed(const Machine& machine, int ranks) {
  if (std::ssize(machine.listed_nodes) < ranks)
    throw Error("machine '{}' places {}, but the trace has {}; list a node for each", machine.name,
                show_count(std::ssize(machine.listed_nodes), "rank"), show_count(ranks));
  return {machine.listed_nodes.begin(), machine.listed_nodes.begin() + ranks};
}

void check_placement_fits(const Machine& machine, const std::vector<int>& nodes) {
  const bool listed = machine.placement == Placement::listed;
  const char* placement = listed ? "listed" : "recorded";
  std::map<int, int> ranks_on;
  for (const int node : nodes) ++ranks_on[node];
  for (const auto& [node, ranks] : ranks_on) {
    if (machine.nodes > 0 && node >= machine.nodes)
      throw Error(
          "machine '{}' has {}, but the {} placement needs {}; raise 'nodes', or set 'placement' to block",
          machine.name, show_count(machine.nodes, "node"), placement, ranks_on.rbegin()->first + 1);
    if (machine.cores > 0 && ranks > machine.cores)
      throw Error(
          "machine '{}' has {} a node, but the {} placement puts {} ranks on node {}; raise 'cores', or "
          "set 'placement' to block",
          machine.name, show_count(machine.cores, "core"), placement, ranks, node);
  }
}

}  // namespace

std::vector<int> place_ranks(const Machine& machine, const std::vector<std::string>& hosts) {
  const int ranks = static_cast<int>(hosts.size());
  if (machine.nodes > 0 && machine.cores > 0 && ranks > int64_t{machine.nodes} * machine.cores)
    throw Error("machine '{}' has {} of {}, too few for {} ranks; raise 'nodes' or 'cores'", machine.name,
                show_count(machine.nodes, "node"), show_count(machine.cores, "core"), show_count(ranks));

  if (machine.placement == Placement::cyclic) return placed_in_turn(machine, ranks);
  const bool hosts_unknown = std::ranges::all_of(hosts, &std::string::empty);
  if (machine.placement == Placement::block || (machine.placement == Placement::recorded && hosts_unknown))
    return placed_in_blocks(machine, ranks);
  auto nodes =
      machine.placement == Placement::listed ? placed_as_listed(machine, ranks) : placed_by_host(hosts);
  check_placement_fits(machine, nodes);
  return nodes;
}

}  // namespace rankscope::simulation
