// All that one search of a run gave, which every table and finding draws on.
#pragma once

#include "features/patterns/costs.hpp"
#include "features/patterns/plan.hpp"

namespace rankscope::patterns {

struct Found {
  /// Searches as the request's options say, or for nothing but the expected pattern of that index.
  Found(const Run& searched, const Request& request, std::optional<size_t> alone = {})
      : run(searched),
        plan(request),
        graph(run.trace, std::ranges::any_of(plan.library.patterns(), &Pattern::has_transfers)),
        matches(search(graph, alone ? SearchOptions{{plan.options.expected[*alone]}, {}, {}, plan.options.gap}
                                    : plan.options)),
        costs(measure_costs(run.engine, graph, matches, run.selection)),
        series(matches.placed.size()) {
    for (InstanceId id(0); id < matches.instances.size(); ++id)
      series[matches.instances[id].placed].push_back(id);
    for (std::vector<InstanceId>& fellows : series) sort_by_start(fellows);
  }

  void sort_by_start(std::vector<InstanceId>& instances) const {
    const auto start_of = [&](InstanceId id) { return costs.instances[id].span.begin; };
    if (!std::ranges::is_sorted(instances, {}, start_of)) std::ranges::stable_sort(instances, {}, start_of);
  }

  const Placed& placed_of(InstanceId id) const { return matches.placed[matches.instances[id].placed]; }
  bool is_selected(InstanceId id) const { return costs.instances[id].selected; }
  bool is_whole_and_selected(InstanceId id) const { return !matches.instances[id].broken && is_selected(id); }

  /// The whole or broken instance that an event of a rank belongs to, if any.
  InstanceId owner_of(int rank, OpId event) const {
    const ItemId item = graph.item_of_op[rank][event];
    return item.exists() ? matches.owners[item] : InstanceId();
  }

  /// The call that starts a send or a collective, or completes a receive.
  Call call_of(int number, OpId event) const {
    const Rank& rank = run.trace.ranks[number];
    const Op& op = rank.ops[event];
    return rank.calls[rank.envelope(op).kind == OpKind::receive && op.done.exists() ? op.done : op.post];
  }

  /// Where a message was sent; the unknown place for no item.
  const Location& location_of(ItemId item) const {
    return item.exists() ? run.trace.location_of(graph.site_of(item)) : run.trace.locations.front();
  }

  const Run run;
  const Plan plan;
  const EventGraph graph;
  const Matches matches;
  const Costs costs;
  std::vector<std::vector<InstanceId>> series;  ///< the instances of each `Placed`, by their start
};

}  // namespace rankscope::patterns
