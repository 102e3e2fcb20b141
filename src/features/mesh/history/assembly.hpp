// Joins the ranks' slots into one graph.
#pragma once

#include "features/mesh/history/stream.hpp"

namespace rankscope::mesh {

/// The elements of all ranks, in the order of their ids. It lasts until the streams read on.
struct Census {
  std::vector<uint64_t> ids;
  std::vector<int32_t> owners;
  std::vector<const Slot*> slots;
};

/// Sets `Slot::element`. An id that two ranks hold belongs to the lower one. `place` leads any complaint.
Census take_census(std::vector<Stream>& streams, const std::string& place, Complaints& complaints);

/// Each of these fills its part of a graph.
void add_shapes(Graph& graph, const Census& census, const std::string& place, Complaints& complaints);
void add_edges(Graph& graph, const Census& census, const std::string& place, Complaints& complaints);

}  // namespace rankscope::mesh
