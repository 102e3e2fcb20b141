#include "features/mesh/history/measures.hpp"

#include <algorithm>
#include <numeric>

namespace rankscope::mesh {
namespace {

/// The elements with an edge to another part, by part.
std::vector<std::vector<int32_t>> border_elements(const Graph& graph, std::span<const int32_t> parts,
                                                  int part_count) {
  std::vector<std::vector<int32_t>> borders(part_count);
  for (size_t element = 0; element < graph.size(); ++element) {
    bool is_border = false;
    for (int64_t edge = graph.first_edge[element]; edge < graph.first_edge[element + 1]; ++edge)
      is_border |= parts[graph.neighbours[edge]] != parts[element];
    if (is_border) borders[parts[element]].push_back(static_cast<int32_t>(element));
  }
  return borders;
}

}  // namespace

Boundary measure_boundary(const Graph& graph, std::span<const int32_t> parts, int part_count) {
  Boundary boundary;
  const auto borders = border_elements(graph, parts, part_count);
  std::vector<int64_t> latest(part_count, -1);  // by destination, its last entry in `traffic`
  for (int32_t source = 0; source < part_count; ++source) {
    const int64_t first = std::ssize(boundary.traffic);
    for (const int32_t element : borders[source])
      for (int64_t edge = graph.first_edge[element]; edge < graph.first_edge[element + 1]; ++edge) {
        const int32_t destination = parts[graph.neighbours[edge]];
        if (destination == source) continue;
        boundary.cut += source < destination ? 1 : 0;
        const double bytes = graph.sent_bytes[edge];
        if (bytes == 0) continue;
        if (latest[destination] < first) {
          latest[destination] = std::ssize(boundary.traffic);
          boundary.traffic.push_back({source, destination, 0});
        }
        boundary.traffic[latest[destination]].bytes += bytes;
        boundary.halo_bytes += bytes;
      }
    std::ranges::sort(boundary.traffic.begin() + first, boundary.traffic.end(), {}, &Traffic::destination);
  }
  return boundary;
}

std::vector<double> loads_of(std::span<const float> costs, std::span<const int32_t> parts, int part_count) {
  std::vector<double> loads(part_count);
  for (size_t element = 0; element < costs.size(); ++element) loads[parts[element]] += costs[element];
  return loads;
}

void charge_strays(const Step& step, size_t metric, std::span<double> loads, double unit) {
  for (const Stray& stray : step.strays) {
    if (stray.metric != metric) continue;
    double& of_owner = loads[step.owners[stray.element]];
    of_owner = std::max(0.0, of_owner - stray.cost * unit);
    loads[stray.rank] += stray.cost * unit;
  }
}

double imbalance_of(std::span<const double> loads) {
  const double total = std::accumulate(loads.begin(), loads.end(), 0.0);
  if (total <= 0) return 0;
  return std::max(0.0, std::ranges::max(loads) * static_cast<double>(loads.size()) / total - 1);
}

}  // namespace rankscope::mesh
