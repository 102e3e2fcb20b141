// Partitioners behind one interface. Those of other people run in worker processes, since they have global
// state and may crash.
#pragma once

#include <memory>
#include <span>

#include "features/mesh/history/history.hpp"

namespace rankscope::balancers {

struct Problem {
  const mesh::Graph& graph;
  std::span<const float> costs;
  std::span<const double> shares;    ///< of the load, for each part; they add up to 1
  std::span<const int32_t> current;  ///< empty at the start
  int64_t step = 0;
};

struct Answer {
  std::vector<int32_t> parts;  ///< checked; pinned elements keep their current part
  double seconds = 0;          ///< of CPU time inside the partitioner
};

class Balancer {
 public:
  virtual ~Balancer() = default;
  /// The same problem gives the same answer. Throws an Error, which names the method, if it fails, crashes
  /// or lacks the positions or edges that it needs. Different balancers may run at once.
  virtual Answer partition(const Problem& problem) = 0;
};

/// greedy, diffusion, rcb, rib, hsfc, hypergraph, metis and scotch, whether or not this build has them.
std::vector<std::string> balancer_names();

/// Why the method cannot work on this mesh or in this build (with what to install); "" if it can.
std::string obstacle(const std::string& method, const mesh::Graph& graph);

/// One of the names, or a plug-in as PATH or PATH:NAME, where PATH has a slash or ends in ".so". Throws, with
/// the nearest name, if it is neither. It is cheap: workers are shared, at most one a core, and start on
/// demand.
std::unique_ptr<Balancer> make_balancer(const std::string& method);

/// About the CPU time that the method takes on a core of today. Any other name, such as a plug-in's, counts
/// as a geometric method.
double usual_seconds(const std::string& method, const mesh::Graph& graph, int parts);

/// Renames parts of equal share so that as many bytes as can be stay where they are. Parts with pinned
/// elements keep their names.
void relabel(const Problem& problem, std::vector<int32_t>& parts);

}  // namespace rankscope::balancers
