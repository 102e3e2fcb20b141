// Joins the ranks' slots into one graph.
#pragma once

#include "features/mesh/history/departures.hpp"

namespace rankscope::mesh {

/// The elements of all ranks, in the order of their ids. It lasts until the streams read on.
struct Census {
  std::vector<uint64_t> ids;
  std::vector<int32_t> owners;
  std::vector<const Slot*> slots;
  std::vector<Handover> handovers;
  bool has_removed = false;  ///< elements, which are in this step only for the costs that they had in it
};

/// Sets `Slot::element`. An id that two ranks hold belongs to the lower one. `place` leads any complaint.
Census take_census(std::vector<Stream>& streams, const std::string& place, Complaints& complaints);

/// Each of these fills its part of a graph.
void add_shapes(Graph& graph, const Census& census, const std::string& place, Complaints& complaints);
void add_edges(Graph& graph, const Census& census, const std::string& place, Complaints& complaints);
/// Once it has its shapes and edges.
void add_stand_in_centres(Graph& graph);

}  // namespace rankscope::mesh
