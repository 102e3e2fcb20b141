#include "features/states/model/fixed_runs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace rankscope::model {
namespace {

using sequences::Chain;

/// The state that follows nearly always. The rest is such as the way out of a long loop.
std::optional<uint32_t> sure_successor(const Chain::Node& node) {
  constexpr int64_t fewest = 5;
  for (const Chain::Edge& edge : node.edges)
    if (edge.probability >= 0.99 && edge.count >= fewest) return edge.to;
  return std::nullopt;
}

/// A run begins where a choice leads. What is left after those goes round for good.
std::vector<std::vector<uint32_t>> fixed_runs(const Chain& chain) {
  std::vector<bool> is_led_to(chain.nodes.size()), is_taken(chain.nodes.size());
  for (const Chain::Node& node : chain.nodes)
    if (const auto next = sure_successor(node)) is_led_to[*next] = true;
  std::vector<std::vector<uint32_t>> runs;
  for (const bool in_round : {false, true})
    for (uint32_t first = 0; first < chain.nodes.size(); ++first) {
      if (is_led_to[first] != in_round || is_taken[first] || !sure_successor(chain.nodes[first])) continue;
      std::vector<uint32_t>& run = runs.emplace_back();
      for (std::optional<uint32_t> at = first; at && !is_taken[*at]; at = sure_successor(chain.nodes[*at])) {
        is_taken[*at] = true;
        run.push_back(*at);
      }
      if (run.size() < 2) runs.pop_back();
    }
  std::ranges::stable_sort(runs, std::greater(), [&](const std::vector<uint32_t>& run) {
    double seconds = 0;
    for (const uint32_t node : run) seconds += chain.nodes[node].seconds;
    return seconds;
  });
  return runs;
}

}  // namespace

void describe_fixed_runs(const Chain& chain, std::string_view lead, Report& report) {
  Table table{.name = "fixed",
              .title = "Runs of states that leave no choice",
              .fields = {{"run", Unit::number},
                         {"step", Unit::number},
                         {"state"},
                         {"mean_holding_s", Unit::seconds},
                         {"share", Unit::share},
                         {"visits", Unit::count, 1}},
              .when_empty = "",
              .rows_in_text = 12};
  double seconds = 0, steps = 0, sure_steps = 0;
  for (const Chain::Node& node : chain.nodes) {
    seconds += node.seconds;
    for (const Chain::Edge& edge : node.edges) {
      steps += static_cast<double>(edge.count);
      sure_steps += sure_successor(node) == edge.to ? static_cast<double>(edge.count) : 0;
    }
  }
  const auto runs = fixed_runs(chain);
  for (size_t run = 0; run < runs.size(); ++run)
    for (size_t step = 0; step < runs[run].size(); ++step) {
      const Chain::Node& node = chain.nodes[runs[run][step]];
      table.rows.push_back({run + 1, step + 1, node.state.name, node.mean_holding,
                            seconds > 0 ? Cell(node.seconds / seconds) : Cell(), node.visits});
    }
  report.tables.push_back(std::move(table));
  if (!runs.empty())
    report.summary.push_back(fmt::format("{}, {} of the transitions leave no choice. They form {}.", lead,
                                         show_share(sure_steps / steps),
                                         show_count(std::ssize(runs), "fixed run")));
}

}  // namespace rankscope::model
