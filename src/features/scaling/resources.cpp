#include "features/scaling/resources.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

namespace rankscope::scaling {
namespace {

using sequences::Chain;

std::optional<size_t> place_in(const Chain& chain, const std::string& name) {
  const auto found =
      std::ranges::find(chain.nodes, name, [](const Chain::Node& node) { return node.state.name; });
  return found == chain.nodes.end() ? std::nullopt : std::optional<size_t>(found - chain.nodes.begin());
}

/// The states that follow `queue`, nearest and likeliest first.
std::vector<std::string> states_after(const Chain& chain, size_t queue) {
  std::vector<size_t> order{queue};
  for (size_t next = 0; next < order.size(); ++next) {
    std::vector<Chain::Edge> edges = chain.nodes[order[next]].edges;
    std::ranges::stable_sort(edges, std::greater(), &Chain::Edge::probability);
    for (const Chain::Edge& edge : edges)
      if (std::ranges::count(order, edge.to) == 0) order.push_back(edge.to);
  }
  std::vector<std::string> names;
  for (const size_t node : std::span(order).subspan(1)) names.push_back(chain.nodes[node].state.name);
  return names;
}

/// By the number of entities that hold the resource.
struct Occupancy {
  std::map<int, double> moments, queued;
  double all_queued = 0;

  double moments_above(int capacity) const {
    double sum = 0;
    for (const auto& [holding, count] : moments) sum += holding > capacity ? count : 0;
    return sum;
  }
};

std::vector<size_t> holders_in(const Chain& chain, const Resource& resource) {
  std::vector<size_t> holders;
  for (const std::string& name : resource.holders)
    if (const auto node = place_in(chain, name)) holders.push_back(*node);
  return holders;
}

int count_in(const std::vector<size_t>& nodes, const std::vector<int>& counts) {
  int count = 0;
  for (const size_t node : nodes) count += counts[node];
  return count;
}

Occupancy occupancy_of(const ChainSample& sample, const Resource& resource) {
  const std::vector<size_t> holders = holders_in(sample.chain, resource);
  const auto queue = place_in(sample.chain, resource.queue);
  Occupancy occupancy;
  for (const std::vector<int>& counts : sample.census) {
    const int holding = count_in(holders, counts);
    const int queued = queue ? counts[*queue] : 0;
    ++occupancy.moments[holding];
    occupancy.queued[holding] += queued;
    occupancy.all_queued += queued;
  }
  return occupancy;
}

/// Entities queue only while the resource is full, and it is never fuller. Both are blurred, since a state is
/// set a little before or after the resource changes hands.
bool explains_queue(const Resource& resource, std::span<const ChainSample> samples) {
  constexpr double fewest_queued = 50;
  std::set<Setting> settings;
  for (const ChainSample& sample : samples) {
    Occupancy occupancy = occupancy_of(sample, resource);
    if (occupancy.moments_above(resource.capacity) > 0.05 * occupancy.moments[resource.capacity])
      return false;
    if (occupancy.all_queued < fewest_queued || sample.entities <= resource.capacity) continue;
    if (occupancy.queued[resource.capacity] < 0.75 * occupancy.all_queued) return false;
    settings.insert(sample.at);
  }
  return settings.size() > 1;
}

}  // namespace

ChainSample chain_sample(const Setting& at, const sequences::Sequences& sequences) {
  constexpr int moments = 4000;
  const std::array runs = {&sequences};
  ChainSample sample{at, sequences::fit_chain(runs), static_cast<double>(sequences.entities.size())};
  // A resource needs a queue, a holder and some state besides; a census of many states would be large.
  if (sequences.entities.size() < 2 || sample.chain.nodes.size() < 3 || sample.chain.nodes.size() > 100)
    return sample;
  const std::vector<uint32_t> nodes = sequences::join_states(runs).of_run[0];
  Time begin = INT64_MAX, end = 0;
  for (const sequences::Sequence& sequence : sequences.entities) {
    begin = std::min(begin, sequence.visits[0].begin);
    end = std::max(end, sequence.end);
  }
  sample.census.assign(moments, std::vector<int>(sample.chain.nodes.size()));
  for (const sequences::Sequence& sequence : sequences.entities) {
    size_t next = 0;
    for (int moment = 0; moment < moments; ++moment) {
      const Time time = begin + std::llround(static_cast<double>(end - begin) * (moment + 0.5) / moments);
      while (next < sequence.visits.size() && sequence.visits[next].begin <= time) ++next;
      if (next > 0 && time < sequence.end && sequence.visits[next - 1].state.exists())
        ++sample.census[moment][nodes[sequence.visits[next - 1].state]];
    }
  }
  return sample;
}

std::optional<Resource> find_resource(std::span<const ChainSample> samples) {
  const ChainSample& largest = *std::ranges::max_element(samples, {}, &ChainSample::entities);
  std::optional<Resource> best;
  double longest = 0;
  for (size_t queue = 0; queue < largest.chain.nodes.size() && !largest.census.empty(); ++queue) {
    const Chain::Node& node = largest.chain.nodes[queue];
    const std::vector<std::string> after = states_after(largest.chain, queue);
    // A longer run of states with the same capacity is the whole of the time for which it is held.
    for (size_t count = 1; count < after.size() && node.seconds >= longest; ++count) {
      Resource resource{node.state.name, {after.begin(), after.begin() + static_cast<ptrdiff_t>(count)}};
      const std::map<int, double> queued = occupancy_of(largest, resource).queued;
      resource.capacity =
          std::ranges::max_element(queued, {}, [](const auto& one) { return one.second; })->first;
      if (resource.capacity == 0 || !explains_queue(resource, samples)) continue;
      best = std::move(resource);
      longest = node.seconds;
    }
  }
  return best;
}

std::optional<double> others_when_full(const ChainSample& sample, const Resource& resource,
                                       const std::string& state) {
  const std::vector<size_t> holders = holders_in(sample.chain, resource);
  const auto own = place_in(sample.chain, state);
  double all = 0, in_state = 0;
  for (const std::vector<int>& counts : sample.census)
    if (const int holding = count_in(holders, counts); own && holding == resource.capacity) {
      all += holding;
      in_state += counts[*own];
    }
  return in_state >= 100 ? std::optional(all / in_state - 1) : std::nullopt;
}

double queueing_time(double entities, int capacity, double held, double away) {
  const double saturated = entities * held / capacity - held - away;
  if (entities > 1e5) return std::max(saturated, 0.0);
  // The odds that so many are at the resource, as logarithms, since they span too many orders.
  std::vector<double> odds{0};
  for (int count = 1; count <= std::lround(entities); ++count)
    odds.push_back(odds.back() +
                   std::log((std::round(entities) - count + 1) * held / (away * std::min(count, capacity))));
  const double most = std::ranges::max(odds);
  double queued = 0, holding = 0;
  for (int count = 0; count < std::ssize(odds); ++count) {
    queued += std::exp(odds[count] - most) * std::max(count - capacity, 0);
    holding += std::exp(odds[count] - most) * std::min(count, capacity);
  }
  return holding > 0 ? held * queued / holding : 0;
}

}  // namespace rankscope::scaling
