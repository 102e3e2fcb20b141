#include "features/states/model/absorption.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace rankscope::model {
namespace {

/// By node, the expected seconds from an entity's start to a dead end; empty if there is no way there. The
/// chain is made to start afresh after one second in a dead end, so the dead ends' share counts its lives.
std::vector<double> seconds_before_absorption(const Model& model) {
  Chain chain = model.chain;
  std::vector<Chain::Edge> starts;
  for (uint32_t at = 0; at < chain.nodes.size(); ++at)
    if (model.states[at].starts > 0 && !chain.nodes[at].edges.empty())
      starts.push_back({at, model.states[at].starts});
  if (starts.empty()) return {};
  sequences::weigh_edges(starts);
  for (Chain::Node& node : chain.nodes)
    if (node.edges.empty()) {
      node.edges = starts;
      node.mean_holding = 1;
    }
  std::vector<double> times = long_run_shares(chain);
  double lives = 0;
  for (size_t at = 0; at < times.size(); ++at)
    if (model.chain.nodes[at].edges.empty()) lives += std::exchange(times[at], 0);
  if (lives <= 0) return {};
  for (double& time : times) time /= lives;
  return times;
}

bool is_always_absorbed(const Chain& chain, const sequences::Classes& classes) {
  return !classes.closed.empty() && std::ranges::all_of(classes.closed, [&](const auto& closed) {
    return chain.nodes[closed.nodes[0]].edges.empty();
  });
}

}  // namespace

void describe_absorption(const Model& model, const sequences::Classes& classes, Report& report) {
  Table& table = report.tables.emplace_back(
      Table{.name = "before_absorption",
            .title = "Before the chain is absorbed",
            .fields = {{"state"}, {"share", Unit::share}, {"expected_s", Unit::seconds}},
            .when_empty = ""});
  if (!is_always_absorbed(model.chain, classes)) return;
  const std::vector<double> times = seconds_before_absorption(model);
  std::vector<size_t> order;
  double total = 0;
  for (size_t at = 0; at < times.size(); ++at) {
    if (times[at] > 0) order.push_back(at);
    total += times[at];
  }
  if (order.empty()) return;
  std::ranges::stable_sort(order, std::greater(), [&](size_t at) { return times[at]; });
  constexpr size_t most_named = 5;
  std::vector<std::string> parts;
  for (const size_t at : order) {
    const std::string& name = model.chain.nodes[at].state.name;
    table.rows.push_back({name, times[at] / total, times[at]});
    if (parts.size() < most_named)
      parts.push_back(fmt::format("{} in '{}'", show_share(times[at] / total), name));
  }
  report.summary.push_back(fmt::format("The chain is absorbed after {} on average. Until then it spends {}.",
                                       show_seconds(total), show_list(parts)));
}

}  // namespace rankscope::model
