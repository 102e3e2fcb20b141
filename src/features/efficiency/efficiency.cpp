#include <limits>

#include "engine/replay/ideal.hpp"
#include "engine/time/teams.hpp"
#include "features/common/breakdown.hpp"
#include "features/common/describe.hpp"
#include "features/common/device_tables.hpp"
#include "features/efficiency/feature.hpp"

namespace rankscope {
namespace {

Row efficiency_cells(const Part& part) {
  const double mean = part.useful / static_cast<double>(part.seats);
  return {seconds(part.longest),
          part.parallel(),
          part.most_useful > 0 ? Cell(mean / seconds(part.most_useful)) : Cell(),
          seconds(part.most_useful) / seconds(part.longest),
          1 - part.in_mpi / part.total,
          part.total > part.in_mpi ? Cell(part.useful / (part.total - part.in_mpi)) : Cell()};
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

Table regions_table(const Run& run) {
  Table table{"regions",
              "Efficiency by parallel region",
              {{"site", Unit::site},
               {"caller", Unit::function, 1},
               {"count", Unit::count, 3},
               {"threads", Unit::count, 4},
               {"time_s", Unit::seconds},
               {"parallel", Unit::share},
               {"load_balance", Unit::share},
               {"waiting_s", Unit::seconds, 2},
               {"overhead_s", Unit::seconds, 2},
               {"useful_s", Unit::seconds, 5}}};
  table.when_empty = "";
  table.rows_in_text = 10;
  const auto times = run.engine.get<RegionTimes>(run.selection);
  for (const RegionTime& region : times->regions) {
    const Location& location = run.trace.location_of(region.site);
    const Time shared = region.useful + region.waiting;
    table.rows.push_back({site_cell(location), caller_cell(location), region.count, region.threads,
                          seconds(region.length), seconds(region.useful) / seconds(region.all),
                          shared > 0 ? Cell(seconds(region.useful) / seconds(shared)) : Cell(),
                          seconds(region.waiting), seconds(region.in_runtime), seconds(region.useful)});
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
  if (request.run().trace.has_streams()) report.summary = describe_devices(request.run());
  std::ranges::move(device_tables(request.run()), std::back_inserter(report.tables));
  report.tables.push_back(ranks_table(measured.front()));
  const int if_threads =
      measured.front().threads && request.run().trace.has_constructs() ? 1 : Field::never_in_text;
  const PartColumns columns{"Efficiency",
                            {{"time_s", Unit::seconds, 1},
                             {"parallel", Unit::share},
                             {"load_balance", Unit::share},
                             {"communication", Unit::share, 2},
                             {"mpi_parallel", Unit::share, if_threads},
                             {"thread_parallel", Unit::share, if_threads}},
                            efficiency_cells};
  const Run& run = request.run();
  std::ranges::move(
      breakdown_tables({run.name, run.engine, while_all_recorded(run.trace, run.selection)}, columns),
      std::back_inserter(report.tables));
  report.tables.push_back(regions_table(request.run()));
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
