#include "features/states/model/batches.hpp"

namespace rankscope::model {
namespace {

void spread_visit(const Observed& observed, const Step& step, std::vector<Batch>& batches) {
  Time from = step.sequence.visits[step.index].begin;
  const Time end = from + step.sequence.holding(step.index);
  for (size_t batch = step.batch; from < end; ++batch) {
    const Time to = std::min(end, observed.end_of(batch));
    batches[batch].seconds[step.node] += seconds(to - from);
    batches[batch].all_seconds += seconds(to - from);
    from = to;
  }
}

}  // namespace

Observed::Observed(Runs runs)
    : runs_(runs), joined_(sequences::join_states(runs)), ends_(batch_count(), INT64_MAX) {
  for (size_t run = 0; run < runs.size(); ++run) {
    Time begin = INT64_MAX, end = INT64_MIN;
    for (const sequences::Sequence& sequence : runs[run]->entities) {
      if (sequence.visits.empty()) continue;
      begin = std::min(begin, sequence.visits[0].begin);
      end =
          std::max(end, sequence.visits.back().state.exists() ? sequence.end : sequence.visits.back().begin);
    }
    for (size_t batch = 1; begin < end && batch < batches_per_run; ++batch)
      ends_[run * batches_per_run + batch - 1] =
          begin +
          static_cast<Time>(static_cast<double>(end - begin) * static_cast<double>(batch) / batches_per_run);
  }
}

std::vector<Batch> count_batches(const Observed& observed, const Chain& chain) {
  std::vector<size_t> first_edge(chain.nodes.size() + 1);
  for (size_t node = 0; node < chain.nodes.size(); ++node)
    first_edge[node + 1] = first_edge[node] + chain.nodes[node].edges.size();
  const std::vector<double> zeros(chain.nodes.size());
  std::vector<Batch> batches(observed.batch_count(), {0, zeros, std::vector<double>(first_edge.back())});
  observed.for_each_step([&](const Step& step) {
    Batch& batch = batches[step.batch];
    spread_visit(observed, step, batches);
    if (step.previous == sequences::StateId::none) return;
    const auto& edges = chain.nodes[step.previous].edges;
    const auto edge = std::ranges::lower_bound(edges, step.node, {}, &Chain::Edge::to);
    ++batch.transitions[first_edge[step.previous] + (edge - edges.begin())];
  });
  return batches;
}

std::vector<Batch> merge_batches(std::span<const Batch> batches, size_t group) {
  std::vector<Batch> merged;
  for (size_t at = 0; at < batches.size(); ++at) {
    if (at % group == 0) {
      merged.push_back(batches[at]);
      continue;
    }
    Batch& sum = merged.back();
    sum.all_seconds += batches[at].all_seconds;
    for (const auto part : {&Batch::seconds, &Batch::transitions})
      std::ranges::transform(sum.*part, batches[at].*part, (sum.*part).begin(), std::plus());
  }
  return merged;
}

}  // namespace rankscope::model
