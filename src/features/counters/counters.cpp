#include <limits>
#include <map>

#include "engine/by_rank.hpp"
#include "features/common/describe.hpp"
#include "features/counters/event_tables.hpp"
#include "features/counters/feature.hpp"

namespace rankscope {
namespace {

struct Summary {
  uint64_t count = 0;
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  double sum = 0;
  double change = 0;
  bool falls = false;
};

std::map<uint32_t, Summary> summarise(const Selection& selection, int number, const Rank& rank) {
  std::map<uint32_t, Summary> by_metric;
  std::map<std::pair<uint32_t, uint32_t>, double> previous;  // each thread has a running total of its own
  for (const Reading& reading : rank.readings) {
    double& last = previous.try_emplace({reading.metric, reading.thread}, reading.value).first->second;
    const double step = reading.value - std::exchange(last, reading.value);
    if (!selection.contains(number, reading.time)) continue;
    Summary& summary = by_metric[reading.metric];
    summary = {summary.count + 1,
               std::min(summary.lowest, reading.value),
               std::max(summary.highest, reading.value),
               summary.sum + reading.value,
               summary.change + step,
               summary.falls || step < 0};
  }
  return by_metric;
}

Table counters_table(const Run& run, const std::vector<std::map<uint32_t, Summary>>& by_rank) {
  Table table{.name = "counters",
              .title = "Counters",
              .fields = {{"counter"},
                         {"rank", Unit::number},
                         {"count", Unit::count, 1},
                         {"min"},
                         {"mean"},
                         {"max"},
                         {"change"},
                         {"unit"}},
              .when_empty = "none in this trace or selection"};
  std::map<std::pair<std::string, int>, Row> rows;
  for (size_t i = 0; i < by_rank.size(); ++i)
    for (const auto& [id, summary] : by_rank[i]) {
      const Metric& metric = run.trace.metrics[id];
      const int rank = run.selection.ranks()[i];
      // Some tools call every metric a running total, even a temperature.
      const bool is_total = metric.accumulates && !summary.falls;
      const auto level = [&](double value) { return is_total ? Cell() : Cell(value); };
      rows[{metric.name, rank}] = {metric.name,
                                   rank,
                                   summary.count,
                                   level(summary.lowest),
                                   level(summary.sum / static_cast<double>(summary.count)),
                                   level(summary.highest),
                                   is_total ? Cell(summary.change) : Cell(),
                                   text_or_null(metric.unit)};
    }
  for (auto& [key, row] : rows) table.rows.push_back(std::move(row));
  return table;
}

Table readings_table(const Run& run, uint64_t count) {
  const auto stream = [&run](const RowVisitor& visit) {
    for (const int rank : run.selection.ranks())
      for (const Reading& reading : run.trace.ranks[rank].readings) {
        const Metric& metric = run.trace.metrics[reading.metric];
        if (run.selection.contains(rank, reading.time) &&
            !visit({metric.name, rank, reading.thread, seconds(reading.time), reading.value,
                    text_or_null(metric.unit)}))
          return;
      }
  };
  return {.name = "readings",
          .title = "Readings",
          .fields = {{"counter"},
                     {"rank", Unit::number},
                     {"thread", Unit::number, 1},
                     {"time_s", Unit::moment},
                     {"value"},
                     {"unit"}},
          .stream = stream,
          .streamed_rows = count};
}

Report analyse(const Request& request) {
  const Run& run = request.run();
  const auto by_rank = map_ranks(run.trace, run.selection, [&](int number, const Rank& rank) {
    return summarise(run.selection, number, rank);
  });
  Report report{.tables = {counters_table(run, by_rank)}};
  std::ranges::move(event_tables(run), std::back_inserter(report.tables));
  for (const Unseen& unseen : run.trace.unseen)
    if (unseen.kind == unseen_counters) report.warnings.push_back(unseen.detail);
  if (!request.arguments.has("each")) return report;
  uint64_t count = 0;
  for (const auto& by_metric : by_rank)
    for (const auto& [metric, summary] : by_metric) count += summary.count;
  report.tables.insert(report.tables.begin(), readings_table(run, count));
  return report;
}

}  // namespace

Command counters_command() {
  return {"counters",
          "Hardware counters and other metrics, by rank, and IPC by rank and function",
          analyse,
          {{"each", "", "List every reading too"}}};
}

}  // namespace rankscope
