#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/mesh/feature.hpp"
#include "features/mesh/history/measures.hpp"
#include "features/mesh/step_choice.hpp"
#include "report/plot.hpp"

namespace rankscope {
namespace {

struct CostlyElement {
  float cost;
  uint64_t id;
  int64_t step;
  int rank, level;
  std::optional<mesh::Point> centre;
};

CostlyElement element_in(const mesh::Step& step, size_t element, float cost) {
  const mesh::Graph& graph = *step.graph;
  return {cost,
          graph.ids[element],
          step.number,
          step.owners[element],
          graph.levels.empty() ? 0 : graph.levels[element],
          graph.has_position(element) ? std::optional(graph.centres[element]) : std::nullopt};
}

/// An id is text, since a reader of JSON may keep only 53 bits of a number.
Row element_row(const CostlyElement& one) {
  Row row{std::to_string(one.id), one.step, one.rank, double{one.cost}, one.level};
  for (size_t axis = 0; axis < 3; ++axis)
    one.centre ? row.emplace_back((*one.centre)[axis]) : row.emplace_back();
  row.emplace_back(one.rank);
  return row;
}

/// Reads the mesh again while the table is written, since it may not fit into memory.
void list_all_elements(Table& table, const Run& run, size_t metric, const mesh::StepChoice& steps) {
  table.title = "Elements";
  table.rows.clear();
  table.rows_in_text = Table().rows_in_text;
  table.stream = [&run, metric, steps](const RowVisitor& visit) {
    mesh::History history(run.trace, run.name);
    while (const mesh::Step* step = history.next()) {
      if (!steps.holds(step->number) || !mesh::is_selected(*step, run.selection)) continue;
      for (size_t element = 0; element < step->graph->size(); ++element)
        if (run.selection.has_rank(step->owners[element]) &&
            !visit(element_row(element_in(*step, element, step->costs[metric][element]))))
          return;
    }
  };
}

/// Gathers the tables from the selected steps.
class MeshSurvey {
 public:
  MeshSurvey(const Run& run, size_t metric)
      : run_(run),
        metric_(metric),
        cost_unit_(metric == 0 ? Unit::seconds : Unit::plain),
        totals_(run.trace.ranks.size()),
        slowest_(totals_.size()),
        held_(totals_.size()) {}

  void add(const mesh::Step& step) {
    const mesh::Graph& graph = *step.graph;
    const auto ranks = static_cast<int>(totals_.size());
    std::vector<float> costs = metric_ < step.costs.size() ? step.costs[metric_] : std::vector<float>();
    costs.resize(graph.size());
    std::vector<double> all = mesh::loads_of(costs, step.owners, ranks);
    mesh::charge_strays(step, metric_, all);
    std::vector<double> loads;
    loads.reserve(all.size());
    for (const int rank : run_.selection.ranks()) {
      loads.push_back(all[rank]);
      totals_[rank] += all[rank];
    }
    const auto most = std::ranges::max_element(loads);
    const double cost = std::accumulate(loads.begin(), loads.end(), 0.0);
    if (*most > 0) ++slowest_[run_.selection.ranks()[most - loads.begin()]];
    longest_ += *most;
    even_ += cost / static_cast<double>(loads.size());

    const Counts counts = count(step, costs);
    most_elements_ = std::max(most_elements_, counts.elements);
    all_elements_ += counts.elements;
    const double imbalance = mesh::imbalance_of(loads);
    curve_.push_back({static_cast<double>(step.number), imbalance});
    steps_.push_back({step.number, counts.elements, cost, imbalance, static_cast<int64_t>(counts.halo_bytes),
                      counts.cut, step.refined, step.coarsened, counts.migrated,
                      step.interval ? Cell(seconds(step.interval->begin)) : Cell(),
                      step.interval ? Cell(seconds(step.interval->end)) : Cell()});
  }

  Report report(const std::string& metric) {
    if (steps_.empty()) throw Error("{}: no step of the mesh lies in this selection", run_.name);
    const auto worst = std::ranges::max(curve_, {}, &PlotPoint::y);
    Report report;
    report.summary.push_back(fmt::format("{} of up to {} on {}, by {}.",
                                         show_count(std::ssize(steps_), "step"),
                                         show_count(most_elements_, "element"),
                                         show_count(std::ssize(run_.selection.ranks()), "rank"), metric));
    if (longest_ == 0) report.warnings.push_back(fmt::format("no element has any cost by {}", metric));
    if (longest_ > 0 && run_.selection.ranks().size() > 1)
      report.summary.push_back(
          fmt::format("Imbalance is worst in step {:.0f}, at {}. Perfect balance would save {} of the "
                      "slowest ranks' cost.",
                      worst.x, show_share(worst.y), show_share(1 - even_ / longest_)));
    report.summary.push_back("Next: " + run_.command_line("balance", totals_.size() == 1 ? "--parts 4" : ""));
    if (curve_.size() > 1 && worst.y > 0)
      report.listings.push_back(
          {"Imbalance (max / mean - 1)", draw_plot({.x = {.label = "step"},
                                                    .y = {.label = "imbalance", .show = show_share},
                                                    .series = {{"imbalance", curve_}}})});
    report.tables = {steps_table(), ranks_table(), elements_table()};
    return report;
  }

 private:
  static constexpr size_t most_listed = 10;

  struct Counts {
    int64_t elements = 0, cut = 0, migrated = 0;
    double halo_bytes = 0;
  };

  /// Of the selected ranks: their elements, the edges with an end there, and the bytes that they send.
  Counts count(const mesh::Step& step, const std::vector<float>& costs) {
    const mesh::Graph& graph = *step.graph;
    std::vector<uint8_t> is_selected(totals_.size());
    for (const int rank : run_.selection.ranks()) is_selected[rank] = 1;
    std::ranges::fill(held_, 0);
    Counts counts;
    for (size_t element = 0; element < graph.size(); ++element) {
      const int owner = step.owners[element];
      if (is_selected[owner] == 0) continue;
      ++counts.elements;
      ++held_[owner];
      counts.migrated += !step.has_moved.empty() && step.has_moved[element] != 0 ? 1 : 0;
      for (int64_t edge = graph.first_edge[element]; edge < graph.first_edge[element + 1]; ++edge) {
        const int other = step.owners[graph.neighbours[edge]];
        if (other == owner) continue;
        counts.halo_bytes += graph.sent_bytes[edge];
        counts.cut += owner < other || is_selected[other] == 0 ? 1 : 0;
      }
      if (costs[element] > (costliest_.size() < most_listed ? 0 : costliest_.back().cost))
        note(element_in(step, element, costs[element]));
    }
    return counts;
  }

  /// Each element once, at its costliest step.
  void note(const CostlyElement& element) {
    const auto known = std::ranges::find(costliest_, element.id, &CostlyElement::id);
    if (known == costliest_.end())
      costliest_.push_back(element);
    else if (known->cost < element.cost)
      *known = element;
    std::ranges::stable_sort(costliest_, std::greater(), &CostlyElement::cost);
    if (costliest_.size() > most_listed) costliest_.pop_back();
  }

  Table steps_table() {
    return {"steps",
            "Steps",
            {{"step", Unit::number},
             {"elements", Unit::count},
             {"cost_s", cost_unit_},
             {"imbalance", Unit::share},
             {"halo_bytes", Unit::bytes},
             {"cut", Unit::count},
             {"refined", Unit::count},
             {"coarsened", Unit::count},
             {"migrated", Unit::count},
             {"start_s", Unit::moment, 1},
             {"end_s", Unit::moment, 2}},
            std::move(steps_)};
  }

  Table ranks_table() const {
    Table table{"ranks",
                "Ranks, costliest first",
                {{"rank", Unit::number},
                 {"cost_s", cost_unit_},
                 {"slowest_in_steps", Unit::count},
                 {"last_elements", Unit::count}}};
    table.rows_in_text = 8;
    std::vector<int> ranks = run_.selection.ranks();
    std::ranges::stable_sort(ranks, std::greater(), [&](int rank) { return totals_[rank]; });
    for (const int rank : ranks) table.rows.push_back({rank, totals_[rank], slowest_[rank], held_[rank]});
    return table;
  }

  Table elements_table() const {
    Table table{"elements",
                "Costliest elements",
                {{"id"},
                 {"step", Unit::number},
                 {"rank", Unit::number},
                 {"cost_s", cost_unit_},
                 {"level", Unit::number},
                 {"x"},
                 {"y"},
                 {"z"},
                 {"owner", Unit::number, Field::never_in_text}}};
    table.rows_in_text = 5;
    table.when_empty = "";
    table.streamed_rows = all_elements_;
    for (const CostlyElement& one : costliest_) table.rows.push_back(element_row(one));
    return table;
  }

  const Run& run_;
  size_t metric_;
  Unit cost_unit_;
  std::vector<double> totals_;
  std::vector<int64_t> slowest_, held_;
  double longest_ = 0, even_ = 0;
  int64_t most_elements_ = 0, all_elements_ = 0;
  std::vector<Row> steps_;
  std::vector<PlotPoint> curve_;
  std::vector<CostlyElement> costliest_;
};

Report analyse_mesh(const Request& request) {
  const Run& run = request.run();
  mesh::History history(run.trace, run.name);
  const size_t metric = history.find_metric(request.arguments.text("metric"));
  MeshSurvey survey(run, metric);
  const mesh::StepChoice steps(request.arguments);
  while (const mesh::Step* step = history.next())
    if (steps.holds(step->number) && mesh::is_selected(*step, run.selection)) survey.add(*step);
  Report report = survey.report(history.metrics()[metric]);
  if (request.arguments.text("table") == "elements")
    list_all_elements(report.tables.back(), run, metric, steps);
  std::ranges::move(history.warnings(), std::back_inserter(report.warnings));
  return report;
}

}  // namespace

Command mesh_command() {
  return {"mesh",
          "Cost, imbalance, cut and adaptation of a mesh, step by step",
          analyse_mesh,
          {{"metric", "NAME", "The cost to show"}, mesh::StepChoice::option()}};
}

void mention_mesh(const Run& run, Summary summary, std::vector<std::string>& sentences) {
  if (!mesh::has_mesh(run.trace)) return;
  if (summary == Summary::info)
    sentences.push_back("It holds a mesh. See: " + run.command_line("mesh"));
  else if (summary == Summary::report)
    sentences.push_back("The program described its mesh. To try load balancers: " +
                        run.command_line("balance"));
  else  // Such a file has no run time to speak of.
    sentences = {fmt::format("{} holds a mesh and no calls. Next: {}, or {}", run.name,
                             run.command_line("mesh"), run.command_line("balance"))};
}

}  // namespace rankscope
