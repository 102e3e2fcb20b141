#include "features/states/model/tables.hpp"

#include <numeric>

namespace rankscope::model {
namespace {

Cell bound_cell(const Model& model, double bound) { return model.has_intervals ? Cell(bound) : Cell(); }

Table model_states(const Model& model, const std::vector<double>& shares, const std::vector<size_t>& order) {
  Table table{"states",
              "States in the long run, with 95% intervals",
              {{"entity", Unit::plain, Field::never_in_text},
               {"state"},
               {"share", Unit::share},
               {"mean_holding_s", Unit::seconds},
               {"low", Unit::share},
               {"high", Unit::share},
               {"observed_share", Unit::share, 2},
               {"visits", Unit::count, 3},
               {"distribution", Unit::plain, 1},
               {"deviation_s", Unit::seconds, 4},
               {"shape", Unit::plain, Field::never_in_text},
               {"fit_error", Unit::share, 5}}};
  double total = 0;
  for (const Chain::Node& node : model.chain.nodes) total += node.seconds;
  for (const size_t at : order) {
    const Chain::Node& node = model.chain.nodes[at];
    const StateFit& fit = model.states[at];
    const auto if_ever_left = [&](double time) { return node.edges.empty() ? Cell() : Cell(time); };
    table.rows.push_back({"all", node.state.name, shares[at], if_ever_left(node.mean_holding),
                          bound_cell(model, fit.share.low), bound_cell(model, fit.share.high),
                          total > 0 ? Cell(node.seconds / total) : Cell(), node.visits,
                          family_names[static_cast<size_t>(fit.holding.family)],
                          if_ever_left(node.holding_deviation),
                          fit.holding.shape > 0 ? Cell(fit.holding.shape) : Cell(), fit.holding.distance});
  }
  return table;
}

Table model_transitions(const Model& model, const std::vector<size_t>& order) {
  Table table{"transitions",
              "Transitions",
              {{"from"},
               {"to"},
               {"probability", Unit::share},
               {"count", Unit::count},
               {"low", Unit::share, 1},
               {"high", Unit::share, 1}}};
  const auto& nodes = model.chain.nodes;
  for (const size_t from : order)
    for (size_t at = 0; at < nodes[from].edges.size(); ++at) {
      const Chain::Edge& edge = nodes[from].edges[at];
      const Bounds& bounds = model.states[from].edges[at];
      table.rows.push_back({nodes[from].state.name, nodes[edge.to].state.name, edge.probability, edge.count,
                            bound_cell(model, bounds.low), bound_cell(model, bounds.high)});
    }
  return table;
}

std::string path_text(const Chain& chain, std::span<const uint32_t> path) {
  std::string text;
  for (size_t at = 0; at < path.size(); ++at)
    text += (at == 0 ? "" : " > ") + chain.nodes[path[at]].state.name;
  return text;
}

/// The class's states in the order visited, if it leaves no choice. Otherwise nothing.
std::vector<uint32_t> fixed_round(const Chain& chain, const std::vector<uint32_t>& members) {
  std::vector<uint32_t> round;
  for (uint32_t at = members.front(); round.size() < members.size();) {
    round.push_back(at);
    const auto& edges = chain.nodes[at].edges;
    const auto is_inside = [&](const Chain::Edge& edge) {
      return std::ranges::binary_search(members, edge.to);
    };
    if (std::ranges::count_if(edges, is_inside) != 1) return {};
    at = std::ranges::find_if(edges, is_inside)->to;
  }
  return round;
}

Table model_periods(const Chain& chain, const sequences::Classes& classes,
                    const std::vector<double>& shares) {
  Table table{.name = "periods",
              .title = "Deterministic cycles; power is their share of the time",
              .fields = {{"period_s", Unit::seconds}, {"power", Unit::share}, {"cycle"}},
              .when_empty = ""};
  for (const auto& closed : classes.closed) {
    const std::vector<uint32_t> round = fixed_round(chain, closed.nodes);
    if (round.size() < 2) continue;
    double period = 0, share = 0;
    for (const uint32_t node : round) {
      period += chain.nodes[node].mean_holding;
      share += shares[node];
    }
    table.rows.push_back({period, share, path_text(chain, round)});
  }
  for (size_t at = 0; at < shares.size(); ++at)
    if (const Chain::Node& node = chain.nodes[at]; !node.state.cycle.empty())
      table.rows.push_back({node.mean_holding, shares[at], node.state.name});
  std::ranges::stable_sort(table.rows, std::greater(),
                           [](const Row& row) { return std::get<double>(row[1].value); });
  return table;
}

Table model_checks(const Model& model) {
  Table table{"checks",
              "Checks",
              {{"check"},
               {"passed"},
               {"p_value", Unit::plain, Field::never_in_text},
               {"effect", Unit::plain, Field::never_in_text},
               {"verdict"},
               {"statistic", Unit::plain, Field::never_in_text}}};
  for (const Check& check : model.checks)
    table.rows.push_back(
        {check.name, check.passed, check.p_value, check.effect, check.verdict, check.statistic});
  return table;
}

Table model_contexts(const Model& model) {
  Table table{.name = "contexts",
              .title = "The higher-order model",
              .fields = {{"context"},
                         {"to"},
                         {"probability", Unit::share},
                         {"count", Unit::count},
                         {"order", Unit::number, 1}},
              .when_empty = "",
              .rows_in_text = 10};
  for (const Context& context : model.contexts)
    for (const Chain::Edge& edge : context.edges)
      table.rows.push_back({path_text(model.chain, context.history), model.chain.nodes[edge.to].state.name,
                            edge.probability, edge.count, context.history.size()});
  return table;
}

Table model_composites(const Chain& chain) {
  Table table{.name = "composites",
              .title = "Inside the composite states",
              .fields = {{"state"}, {"step", Unit::number}, {"part"}, {"mean_s", Unit::seconds}},
              .when_empty = ""};
  for (const Chain::Node& node : chain.nodes)
    for (size_t step = 0; step < node.state.cycle.size(); ++step)
      table.rows.push_back(
          {node.state.name, step, node.state.cycle[step].first, node.state.cycle[step].second});
  return table;
}

}  // namespace

std::vector<Table> model_tables(const Model& model, const sequences::Classes& classes) {
  const std::vector<double> shares = long_run_shares(model.chain);
  std::vector<size_t> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t at) { return shares[at]; });
  return {model_states(model, shares, order),
          model_transitions(model, order),
          model_periods(model.chain, classes, shares),
          model_checks(model),
          model_contexts(model),
          model_composites(model.chain)};
}

}  // namespace rankscope::model
