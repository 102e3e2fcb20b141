#include "analysis/efficiency/breakdown.hpp"

#include <fmt/core.h>

#include "analysis/efficiency/efficiency.hpp"
#include "base/parallel.hpp"

namespace rankscope {
namespace {

void add(Part& sum, const Part& part) {
  sum.visits = std::max(sum.visits, part.visits);
  sum.extent = {std::min(sum.extent.begin, part.extent.begin), std::max(sum.extent.end, part.extent.end)};
  sum.longest = std::max(sum.longest, part.longest);
  sum.most_useful = std::max(sum.most_useful, part.most_useful);
  sum.total += seconds(part.longest);
  sum.useful += seconds(part.most_useful);
  ++sum.ranks;
}

std::vector<Part> measure_on_rank(const Run& run, Interval span, int number, std::span<const Interval> visits,
                                  size_t stride) {
  const Interval active = active_span(run.trace, run.trace.ranks[number], span);
  std::vector<Part> parts((visits.size() + stride - 1) / stride);
  for (size_t i = 0; i < visits.size(); ++i) {
    const Interval visit = visits[i].within(span);
    const Time time = run.selection.overlap(number, visit);
    if (time == 0) continue;
    Part& part = parts[i / stride];
    if (part.visits++ == 0) part.extent.begin = visit.begin;
    part.extent.end = visit.end;
    part.longest += time;
    part.most_useful += useful_time(run.trace, run.selection, number, visit.within(active));
  }
  return parts;
}

Table table_of(std::string name, std::string title, std::vector<Field> fields, const PartColumns& columns) {
  fields.insert(fields.end(), columns.fields.begin(), columns.fields.end());
  return {.name = std::move(name), .title = std::move(title), .fields = std::move(fields), .when_empty = ""};
}

Row joined(Row row, const Row& more) {
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

Table phases_table(const Run& run, const Visits& iterations, const PartColumns& columns) {
  Table table =
      table_of("phases", columns.title + " by phase", {{"phase"}, {"visits", Unit::count}}, columns);
  for (const NamedVisits& phase : all_phases(run.trace, iterations))
    for (const Part& part :
         measure_visits(run, phase.visits, std::max<size_t>(1, count_visits(phase.visits))))
      table.rows.push_back(joined({phase.name, part.visits}, columns.cells(part)));
  return table;
}

Table ranges_table(const Run& run, const Visits& iterations, const std::vector<Part>& each,
                   const PartColumns& columns) {
  constexpr size_t rows = 10;
  Table table = table_of("iteration_ranges", columns.title + " by iteration",
                         {{"iterations"}, {"each_s", Unit::seconds}}, columns);
  if (each.empty()) return table;
  const size_t stride = (each.back().last - each.front().first) / rows + 1;
  for (const Part& part : measure_visits(run, iterations, stride, each.front().first)) {
    const size_t last = std::min(part.last, each.back().last);
    table.rows.push_back(
        joined({last > part.first ? fmt::format("{}-{}", part.first, last) : std::to_string(last),
                seconds(part.longest) / static_cast<double>(part.visits)},
               columns.cells(part)));
  }
  return table;
}

Table iterations_table(std::vector<Part> each, const PartColumns& columns) {
  Table table = table_of("iterations", columns.title + " by iteration",
                         {{"iteration", Unit::number}, {"start_s", Unit::moment}}, columns);
  table.in_text = false;
  table.streamed_rows = each.size();
  table.stream = [each = std::move(each), cells = columns.cells](const RowVisitor& visit) {
    for (const Part& part : each)
      if (!visit(joined({part.first, seconds(part.extent.begin)}, cells(part)))) return;
  };
  return table;
}

}  // namespace

std::vector<Part> measure_visits(const Run& run, const Visits& visits, size_t stride, size_t first) {
  const size_t count = count_visits(visits);
  if (count < first) return {};
  const Interval span = measured_span(run.trace);
  std::vector<Part> parts((count - first) / stride + 1);
  // A few ranks at a time bound the memory, and summing them in order keeps the result the same each time.
  constexpr size_t batch = 16;
  const std::vector<int>& ranks = run.selection.ranks();
  for (size_t done = 0; done < ranks.size(); done += batch) {
    const auto measured = map_in_parallel(std::min(batch, ranks.size() - done), [&](size_t index) {
      const std::span own(visits[ranks[done + index]]);
      return measure_on_rank(run, span, ranks[done + index], own.subspan(std::min(first - 1, own.size())),
                             stride);
    });
    for (size_t index = 0; index < measured.size(); ++index) {
      if (run.trace.ranks[ranks[done + index]].ending == Ending::missing) continue;
      for (size_t i = 0; i < parts.size(); ++i)
        add(parts[i], i < measured[index].size() ? measured[index][i] : Part());
    }
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i].first = first + i * stride;
    parts[i].last = std::min(count, parts[i].first + stride - 1);
  }
  std::erase_if(parts, [](const Part& part) { return part.longest == 0; });
  return parts;
}

std::vector<Table> breakdown_tables(const Run& run, const PartColumns& columns) {
  const Visits iterations = find_iterations(run.trace);
  std::vector<Part> each = measure_visits(run, iterations, 1);
  std::vector<Table> tables(3);
  tables[0] = phases_table(run, iterations, columns);
  tables[2] = ranges_table(run, iterations, each, columns);
  tables[1] = iterations_table(std::move(each), columns);
  return tables;
}

}  // namespace rankscope
