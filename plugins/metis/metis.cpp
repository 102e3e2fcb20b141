// METIS's k-way partitioning, with the defaults of gpmetis.
#include <fcntl.h>
#include <metis.h>
#include <unistd.h>

#include <limits>

#include "weights.hpp"

namespace rankscope::plugins {
namespace {

/// Leaves room for sums of weights in 32 bits.
constexpr double metis_total_weight = 1 << 28;

/// METIS complains on standard output when a part stays empty, though its answer is valid.
int without_output(const std::function<int()>& work) {
  const int saved = dup(STDOUT_FILENO);
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  const int result = work();
  dup2(saved, STDOUT_FILENO);
  close(nowhere);
  close(saved);
  return result;
}

const char* partition_with_metis(const rankscope_problem* problem, int32_t* answer) {
  const FreeLoad load = free_load(*problem);
  if (answer_if_trivial(*problem, load, answer)) return nullptr;
  const std::span<const float> edge_bytes = edge_bytes_of(*problem);
  if (edge_bytes.size() > static_cast<size_t>(std::numeric_limits<idx_t>::max() / 2))
    return "the mesh has too many edges for this build of METIS";

  idx_t elements = problem->elements;
  idx_t constraints = 1;
  idx_t cut = 0;
  auto parts = static_cast<idx_t>(load.parts.size());
  std::vector<idx_t> first_edge(problem->first_edge, problem->first_edge + elements + 1);
  std::vector<idx_t> neighbours(problem->neighbours, problem->neighbours + edge_bytes.size());
  std::vector<idx_t> costs = integer_weights<idx_t>(load.costs, metis_total_weight);
  std::vector<idx_t> edge_weights = integer_weights<idx_t>(edge_bytes, metis_total_weight);
  std::vector<real_t> shares(load.shares.begin(), load.shares.end());
  std::vector<idx_t> indexes(elements);
  // With very few elements a part, k-way refinement can gather them all in one.
  const auto method = elements < 4 * parts ? METIS_PartGraphRecursive : METIS_PartGraphKway;
  const int status = without_output([&] {
    return method(&elements, &constraints, first_edge.data(), neighbours.data(), costs.data(), nullptr,
                  edge_weights.data(), &parts, all_equal(shares) ? nullptr : shares.data(), nullptr, nullptr,
                  &cut, indexes.data());
  });
  if (status == METIS_ERROR_MEMORY) return "METIS ran out of memory";
  if (status != METIS_OK) return "METIS refused the graph";
  load.write_answer(indexes, answer);
  return nullptr;
}

}  // namespace
}  // namespace rankscope::plugins

const rankscope_balancer_interface* rankscope_balancer() {
  static const rankscope_balancer_interface interface{RANKSCOPE_BALANCER_VERSION,
                                                      rankscope::plugins::partition_with_metis};
  return &interface;
}
