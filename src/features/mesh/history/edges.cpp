// Turns the elements' lists of neighbours, which may be one-sided, into symmetric edges.
#include <fmt/core.h>

#include "features/mesh/history/assembly.hpp"
#include "features/mesh/history/id_index.hpp"

namespace rankscope::mesh {
namespace {

struct Arc {
  int32_t from, to;
  float bytes;
};

uint64_t read_link_count(format::ByteReader& reader) { return reader.at_end() ? 0 : read_count(reader, 2); }

/// Ends an element's row: sorted, and with repeated neighbours joined.
void append_arcs(Graph& graph, std::vector<Arc>& arcs) {
  std::ranges::sort(arcs, {}, &Arc::to);
  int32_t last = -1;
  for (const Arc& arc : arcs) {
    if (std::exchange(last, arc.to) == arc.to) {
      graph.sent_bytes.back() += arc.bytes;
    } else {
      graph.neighbours.push_back(arc.to);
      graph.sent_bytes.push_back(arc.bytes);
    }
  }
  graph.first_edge.push_back(std::ssize(graph.neighbours));
  arcs.clear();
}

void reserve_edges(Graph& graph, size_t elements, size_t edges) {
  graph.first_edge.reserve(elements + 1);
  graph.neighbours.reserve(edges);
  graph.sent_bytes.reserve(edges);
}

size_t count_links(const Census& census) {
  size_t count = 0;
  for (const Slot* slot : census.slots) {
    format::ByteReader reader(slot->links);
    count += read_link_count(reader);
  }
  return count;
}

void add_listed_edges(Graph& graph, const Census& census, const std::string& place, Complaints& complaints) {
  const size_t link_count = count_links(census);
  reserve_edges(graph, census.ids.size(), link_count);
  const IdIndex index(link_count > 0 ? std::span(census.ids) : std::span<const uint64_t>());
  std::vector<Arc> arcs;
  uint64_t unknown = 0;
  std::string first_unknown;
  for (int32_t element = 0; element < std::ssize(census.ids); ++element) {
    const uint64_t id = census.ids[element];
    format::ByteReader reader(census.slots[element]->links);
    for (uint64_t left = read_link_count(reader); left > 0; --left) {
      const uint64_t other = id + static_cast<uint64_t>(reader.signed_number());
      const auto bytes = static_cast<float>(reader.number());
      if (reader.failed() || other == id) continue;
      if (const int32_t neighbour = index.find(other); neighbour >= 0)
        arcs.push_back({element, neighbour, bytes});
      else if (unknown++ == 0)
        first_unknown =
            fmt::format("{}: element {} has the neighbour {}, which no rank holds", place, id, other);
    }
    if (reader.failed())
      complaints.add("links", fmt::format("{}: the list of element {}'s neighbours is damaged", place, id));
    append_arcs(graph, arcs);
  }
  if (unknown > 0) complaints.add("neighbour", first_unknown, unknown);
}

/// Sets `edge_bytes`, and gives the arcs that lack for symmetry.
std::vector<Arc> pair_arcs(Graph& graph) {
  graph.edge_bytes = graph.sent_bytes;
  // Rows are sorted and visited in order, so each is searched by one cursor that only advances.
  std::vector<int64_t> cursors = graph.first_edge;
  std::vector<Arc> lacking;
  for (int32_t element = 0; element + 1 < std::ssize(graph.first_edge); ++element)
    for (int64_t edge = graph.first_edge[element]; edge < graph.first_edge[element + 1]; ++edge) {
      const int32_t other = graph.neighbours[edge];
      const int64_t end = graph.first_edge[other + 1];
      int64_t& back = cursors[other];
      while (back < end && graph.neighbours[back] < element) ++back;
      if (back < end && graph.neighbours[back] == element)
        graph.edge_bytes[edge] += graph.sent_bytes[back];
      else
        lacking.push_back({other, element, 0});
    }
  return lacking;
}

void insert_arcs(Graph& graph, std::vector<Arc> added) {
  std::ranges::stable_sort(added, {}, &Arc::from);
  const auto first_edge = std::exchange(graph.first_edge, {0});
  const auto neighbours = std::exchange(graph.neighbours, {});
  const auto sent_bytes = std::exchange(graph.sent_bytes, {});
  reserve_edges(graph, first_edge.size() - 1, neighbours.size() + added.size());
  std::vector<Arc> arcs;
  auto next = added.begin();
  for (int32_t element = 0; element + 1 < std::ssize(first_edge); ++element) {
    for (int64_t edge = first_edge[element]; edge < first_edge[element + 1]; ++edge)
      arcs.push_back({element, neighbours[edge], sent_bytes[edge]});
    for (; next != added.end() && next->from == element; ++next) arcs.push_back(*next);
    append_arcs(graph, arcs);
  }
}

}  // namespace

void add_edges(Graph& graph, const Census& census, const std::string& place, Complaints& complaints) {
  add_listed_edges(graph, census, place, complaints);
  std::vector<Arc> lacking = pair_arcs(graph);
  if (lacking.empty()) return;
  insert_arcs(graph, std::move(lacking));
  pair_arcs(graph);
}

}  // namespace rankscope::mesh
