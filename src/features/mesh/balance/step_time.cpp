#include "features/mesh/balance/step_time.hpp"

#include <cmath>

#include "engine/replay/replay.hpp"
#include "trace/model/catalogue.hpp"

namespace rankscope::balance {
namespace {

OpId add_transfer(Rank& rank, OpKind kind, int32_t peer, double bytes) {
  const OpId id(rank.ops.size());
  rank.envelopes.push_back(
      {.bytes = std::llround(bytes), .communicator = CommId(0), .peer = peer, .kind = kind});
  rank.ops.push_back({CallId(0), CallId(0), EnvelopeId(id)});
  return id;
}

}  // namespace

double time_of_exchange(std::span<const mesh::Traffic> traffic, const simulation::Machine& machine,
                        const std::vector<int>& nodes) {
  if (traffic.empty()) return 0;
  Trace trace;
  Catalogue catalogue(trace, nodes.size());
  const SiteId site = catalogue.site(catalogue.function("MPI_Sendrecv"));
  std::vector<OpId> receives;
  receives.reserve(traffic.size());
  for (const auto& [source, destination, bytes] : traffic)
    receives.push_back(add_transfer(trace.ranks[destination], OpKind::receive, source, bytes));
  for (size_t index = 0; index < traffic.size(); ++index) {
    const auto& [source, destination, bytes] = traffic[index];
    const OpId send = add_transfer(trace.ranks[source], OpKind::send, destination, bytes);
    trace.ranks[source].ops.set_link(send, receives[index]);
    trace.ranks[destination].ops.set_link(receives[index], send);
  }
  for (Rank& rank : trace.ranks) {
    rank.calls.push_back({0, 0, site});
    rank.threads.push_back({.end_call = CallId(1), .end_op = OpId(rank.ops.size())});
  }
  simulation::Machine placed = machine;

  placed.placement = simulation::Placement::listed;
  placed.listed_nodes = nodes;
  return seconds(simulation::Replayer(trace).run(placed).span());
}

}  // namespace rankscope::balance
