#include "features/states/model/fitted.hpp"

#include "base/error.hpp"
#include "features/states/model/checks.hpp"
#include "features/states/model/holding.hpp"
#include "features/states/model/intervals.hpp"
#include "features/states/model/memory.hpp"

namespace rankscope::model {

Model fit_model(Runs runs) {
  Model model{sequences::fit_chain(runs)};
  const Chain& chain = model.chain;
  if (chain.nodes.empty()) throw Error("no state is visited in this selection, so there is nothing to model");
  const Observed observed(runs);
  const std::vector<Batch> batches = count_batches(observed, chain);
  Memory memory = test_memory(observed);
  model.contexts = std::move(memory.contexts);
  model.checks = {check_stationarity(batches), memory.check, check_held_back(batches, chain)};
  if (runs.size() > 1) model.checks.push_back(check_pooling(batches));

  // Runs that differ are themselves the independent samples.
  const bool by_run = runs.size() > 1 && model.checks.back().passed == false;
  const std::vector<Batch> samples = by_run ? merge_batches(batches, batches_per_run) : batches;
  const std::vector<Bounds> shares = share_bounds(samples, chain);
  std::vector<std::vector<Bounds>> edges = edge_bounds(batches, chain);
  std::vector<Holding> holdings = fit_holdings(observed, chain);
  model.states.resize(chain.nodes.size());
  for (size_t node = 0; node < chain.nodes.size(); ++node)
    model.states[node] = {std::move(holdings[node]), shares[node], std::move(edges[node])};
  observed.for_each_step(
      [&](const Step& step) { model.states[step.node].starts += step.index == 0 ? 1 : 0; });
  return model;
}

}  // namespace rankscope::model
