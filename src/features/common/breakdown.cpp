#include "features/common/breakdown.hpp"

#include <fmt/core.h>

#include "engine/by_rank.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/event_counts.hpp"

namespace rankscope {
namespace {

void add(Part& sum, const Part& part) {
  sum.visits = std::max(sum.visits, part.visits);
  sum.extent = {std::min(sum.extent.begin, part.extent.begin), std::max(sum.extent.end, part.extent.end)};
  sum.longest = std::max(sum.longest, part.longest);
  sum.most_useful = std::max(sum.most_useful, part.most_useful);
  sum.total += seconds(part.longest) * static_cast<double>(part.seats);
  sum.useful += part.useful;
  sum.in_mpi += part.in_mpi;
  sum.seats += part.seats;
}

/// `count` parts of `stride` visits each, from the visit `first` (counted from 0) on.
struct Cut {
  size_t first, stride, count;
};

std::vector<Part> measure_on_rank(const Run& run, Interval span, int number, std::span<const Interval> visits,
                                  Cut cut) {
  if (run.trace.ranks[number].ending == Ending::missing) return {};
  const Interval active = active_span(run.trace, run.trace.ranks[number], span);
  visits = visits.subspan(std::min(cut.first, visits.size()));
  std::vector<Part> parts(cut.count);
  const Rank& rank = run.trace.ranks[number];
  const uint32_t seats = rank.seats();
  const bool has_threads = run.trace.has_constructs();
  const std::vector<Interval> in_mpi = has_threads ? times_in_mpi(run.trace, rank) : std::vector<Interval>();
  std::vector<size_t> hints(std::max<size_t>(rank.threads.size(), 1));
  std::vector<Time> useful(cut.count * seats), outside_mpi(cut.count);
  for (size_t i = 0; i < std::min(visits.size(), cut.count * cut.stride); ++i) {
    const Interval visit = visits[i].within(span);
    const Time time = run.selection.overlap(number, visit);
    if (time == 0) continue;
    Part& part = parts[i / cut.stride];
    if (part.visits++ == 0) part.extent.begin = visit.begin;
    part.extent.end = visit.end;
    part.longest += time;
    Time* by_seat = &useful[i / cut.stride * seats];
    by_seat[0] += useful_time(run.trace, run.selection, number, visit.within(active), hints[0]);
    for (size_t thread = 1; thread < rank.threads.size(); ++thread)
      if (rank.is_working(thread))
        by_seat[rank.threads[thread].seat] +=
            useful_time_of(run.trace, run.selection, number, thread, visit.within(active), hints[thread]);
    if (has_threads)
      for_each_part_outside(in_mpi, visit.within(active), [&](Interval piece) {
        outside_mpi[i / cut.stride] += run.selection.overlap(number, piece);
      });
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    Part& part = parts[i];
    part.seats = seats;
    for (const Time time : std::span(useful).subspan(i * seats, seats)) {
      part.most_useful = std::max(part.most_useful, time);
      part.useful += seconds(time);
      part.in_mpi += seconds(part.longest - std::max(time, outside_mpi[i]));
    }
  }
  return parts;
}

void add(std::vector<Part>& sums, const std::vector<Part>& of_rank) {
  for (size_t i = 0; i < of_rank.size(); ++i) add(sums[i], of_rank[i]);
}

/// Few parts are shared out by rank, and many by part, which bounds the memory. Either way ranks are summed
/// in order, so that the result is always the same.
std::vector<Part> measure_parts(const Run& run, const Visits& visits, Cut cut) {
  constexpr size_t batch = 128;
  const Interval span = measured_span(run.trace);
  std::vector<Part> parts;
  if (cut.count <= batch) {
    parts.resize(cut.count);
    const auto on_rank = [&](int number, const Rank&) {
      return measure_on_rank(run, span, number, visits[number], cut);
    };
    for (const auto& of_rank : share_ranks(run.trace, run.selection, on_rank)) add(parts, of_rank);
    return parts;
  }
  auto batches = share_out((cut.count + batch - 1) / batch, [&](size_t index) {
    const Cut own{cut.first + index * batch * cut.stride, cut.stride,
                  std::min(batch, cut.count - index * batch)};
    std::vector<Part> sums(own.count);
    for (const int number : run.selection.ranks())
      add(sums, measure_on_rank(run, span, number, visits[number], own));
    return sums;
  });
  parts.reserve(cut.count);
  for (auto& sums : batches) std::ranges::copy(std::exchange(sums, {}), std::back_inserter(parts));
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

Table phases_table(const Run& run, const PartColumns& columns) {
  Table table =
      table_of("phases", columns.title + " by phase", {{"phase"}, {"visits", Unit::count}}, columns);
  for (const NamedVisits& phase : all_phases(run.engine))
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
  std::vector<Part> parts = measure_parts(run, visits, {first - 1, stride, (count - first) / stride + 1});
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i].first = first + i * stride;
    parts[i].last = std::min(count, parts[i].first + stride - 1);
  }
  std::erase_if(parts, [](const Part& part) { return part.longest == 0; });
  return parts;
}

std::vector<Table> breakdown_tables(const Run& run, PartColumns columns) {
  if (run.trace.hides_time())
    columns.cells = [cells = columns.cells](const Part& part) {
      Row row = cells(part);
      std::fill(row.begin() + 1, row.end(), Cell());  // all but its length
      return row;
    };
  const Visits& iterations = run.engine.get<Iterations>().visits;
  std::vector<Part> each = measure_visits(run, iterations, 1);
  std::vector<Table> tables(3);
  tables[0] = phases_table(run, columns);
  tables[2] = ranges_table(run, iterations, each, columns);
  tables[1] = iterations_table(std::move(each), columns);
  return tables;
}

Table efficiency_table(std::span<const Run> runs, std::span<const Efficiency> measured) {
  const bool has_threads =
      std::ranges::any_of(measured, [](const Efficiency& e) { return e.threads.has_value(); });
  const int if_threads = has_threads ? 0 : Field::never_in_text;
  std::vector<UsefulWork> work;
  work.reserve(runs.size());
  for (const Run& run : runs)
    work.push_back(useful_work(run.trace, while_all_recorded(run.trace, run.selection)));
  const int if_counted = work.front().instructions ? 0 : Field::never_in_text;
  const int if_compared = runs.size() > 1 ? if_counted : Field::never_in_text;
  const int if_files =
      std::ranges::any_of(measured, [](const Efficiency& e) { return e.mpi_io.value_or(1) < 1; })
          ? 0
          : Field::never_in_text;
  Table table{"efficiency",
              "Efficiency",
              {{"run", Unit::site},
               {"parallel", Unit::share},
               {"load_balance", Unit::share},
               {"communication", Unit::share},
               {"serialisation", Unit::share},
               {"transfer", Unit::share},
               {"computation_scaling", Unit::share},
               {"ranks", Unit::count, 1},
               {"time_s", Unit::seconds, 2},
               {"threads", Unit::count, if_threads},
               {"mpi_parallel", Unit::share, if_threads},
               {"thread_parallel", Unit::share, if_threads},
               {"thread_serial", Unit::share, if_threads},
               {"thread_balance", Unit::share, if_threads},
               {"thread_overhead", Unit::share, if_threads},
               {"mpi_io", Unit::share, if_files},
               {"ipc", Unit::plain, if_counted},
               {"instruction_scaling", Unit::share, if_compared},
               {"ipc_scaling", Unit::share, if_compared},
               {"frequency_scaling", Unit::share, if_compared}}};
  table.is_record = true;
  const auto computation = [](const Efficiency& e) { return e.mean_useful * static_cast<double>(e.seats); };
  for (size_t i = 0; i < runs.size(); ++i) {
    const Efficiency& e = measured[i];
    const bool scales = runs.size() > 1 && computation(e) > 0;
    const ThreadFactors factors = thread_factors(e);
    table.rows.push_back({runs[i].name, e.parallel, e.load_balance, e.communication, e.serialisation,
                          e.transfer, scales ? Cell(computation(measured.front()) / computation(e)) : Cell(),
                          e.ranks.size(), seconds(e.span), std::max(e.seats, e.ranks.size()), factors.mpi,
                          factors.threads, factors.serial, factors.balance, factors.overhead, e.mpi_io});
    // Their product is the computation's scaling.
    const auto ipc = ipc_of(runs[i].trace, work[i].instructions, work[i].cycles);
    const auto amount = [](const std::optional<EventCount>& count) { return count ? count->amount : 0; };
    const auto against = [&](double a, double b) { return scales && a > 0 && b > 0 ? Cell(a / b) : Cell(); };
    const double first_ipc =
        ipc_of(runs.front().trace, work.front().instructions, work.front().cycles).value_or(0);
    table.rows.back().insert(table.rows.back().end(),
                             {ipc, against(amount(work.front().instructions), amount(work[i].instructions)),
                              against(ipc.value_or(0), first_ipc),
                              against(amount(work[i].cycles) * computation(measured.front()),
                                      amount(work.front().cycles) * computation(e))});
  }
  return table;
}

}  // namespace rankscope
