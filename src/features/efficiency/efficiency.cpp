#include <limits>

#include "engine/replay/ideal.hpp"
#include "features/common/breakdown.hpp"
#include "features/common/describe.hpp"
#include "features/efficiency/feature.hpp"

namespace rankscope {
namespace {

Row efficiency_cells(const Part& part) {
  const double mean = part.useful / static_cast<double>(part.ranks);
  return {seconds(part.longest), part.parallel(),
          part.most_useful > 0 ? Cell(mean / seconds(part.most_useful)) : Cell(),
          seconds(part.most_useful) / seconds(part.longest)};
}

Table ranks_table(const Efficiency& efficiency) {
  Table table{"ranks",
              "Computation by rank",
              {{"rank", Unit::number},
               {"useful_s", Unit::seconds},
               {"share", Unit::share},
               {"against_mean", Unit::ratio}}};
  for (size_t i = 0; i < efficiency.ranks.size(); ++i) {
    const double useful = seconds(efficiency.useful[i]);
    table.rows.push_back({efficiency.ranks[i], useful,
                          efficiency.span > 0 ? Cell(useful / seconds(efficiency.span)) : Cell(),
                          efficiency.mean_useful > 0 ? Cell(useful / efficiency.mean_useful) : Cell()});
  }
  return table;
}

Report analyse(const Request& request) {
  std::vector<Efficiency> measured;
  measured.reserve(request.runs.size());
  for (const Run& run : request.runs)
    add_serialisation_and_transfer(run.engine, run.selection,
                                   measured.emplace_back(measure_efficiency(run.trace, run.selection)));
  Report report{.tables = {efficiency_table(request.runs, measured)}};
  if (measured.size() > 1) return report;
  report.tables.push_back(ranks_table(measured.front()));
  const PartColumns columns{"Efficiency",
                            {{"time_s", Unit::seconds, 1},
                             {"parallel", Unit::share},
                             {"load_balance", Unit::share},
                             {"communication", Unit::share, 2}},
                            efficiency_cells};
  std::ranges::move(breakdown_tables(request.run(), columns), std::back_inserter(report.tables));
  return report;
}

}  // namespace

Command efficiency_command() {
  return {.name = "efficiency",
          .help = "Parallel efficiency and its factors, of one run or several side by side",
          .analyse = analyse,
          .most_traces = SIZE_MAX,
          .is_shared = true};
}

}  // namespace rankscope
