#include "features/common/breakdown.hpp"

#include <fmt/core.h>

#include "engine/by_rank.hpp"
#include "engine/time/device_use.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/event_counts.hpp"
#include "engine/time/useful_time.hpp"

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

/// Measures visits on the selected ranks.
class VisitMeter {
 public:
  VisitMeter(const Run& run, const Visits& visits)
      : run_(run),
        visits_(visits),
        span_(measured_span(run.trace)),
        has_threads_(run.trace.has_constructs() || run.trace.has_streams()),
        ranks_(share_ranks(run.trace, run.selection, [&](int, const Rank& rank) {
          OfRank own{active_span(run.trace, rank, span_)};
          for (const Interval part : has_threads_ ? times_in_mpi(run.trace, rank) : std::vector<Interval>())
            own.in_mpi.push_back(part);
          return own;
        })) {}

  /// Few parts are shared out by rank, and many by part, which bounds the memory. Either way ranks are summed
  /// in order, so that the result is always the same. Gives what `keep` makes of each, with its number.
  template <class Keep>
  auto measure(Cut cut, const Keep& keep) const {
    using Kept = std::vector<decltype(keep(Part(), size_t{}))>;
    const auto kept_of = [&](const std::vector<Part>& sums, size_t first) {
      Kept kept;
      kept.reserve(sums.size());
      for (size_t i = 0; i < sums.size(); ++i)
        if (sums[i].longest > 0) kept.push_back(keep(sums[i], first + i * cut.stride));
      return kept;
    };
    constexpr size_t few = 128;
    if (cut.count <= few) {
      std::vector<Part> sums(cut.count);
      const auto by_rank = share_out(ranks_.size(), [&](size_t index) {
        std::vector<Part> parts(is_recorded(index) ? cut.count : 0);
        if (!parts.empty()) add_rank(index, cut, parts);
        return parts;
      });
      for (const std::vector<Part>& parts : by_rank)
        for (size_t i = 0; i < parts.size(); ++i) add(sums[i], parts[i]);
      return kept_of(sums, cut.first + 1);
    }
    const size_t batch = std::clamp(cut.count / 256, few, 8 * few);
    const auto of_batch = [&](size_t first) {
      const Cut own{cut.first + first * cut.stride, cut.stride, std::min(batch, cut.count - first)};
      std::vector<Part> sums(own.count);
      for (size_t index = 0; index < ranks_.size(); ++index)
        if (is_recorded(index)) add_rank(index, own, sums);
      return kept_of(sums, own.first + 1);
    };
    Kept all;
    all.reserve(cut.count);
    // In rounds, so that millions of parts are not held twice.
    const size_t round = 256 * spmd::size() * batch;
    for (size_t first = 0; first < cut.count; first += round) {
      const size_t batches = (std::min(round, cut.count - first) + batch - 1) / batch;
      for (const Kept& kept :
           share_out(batches, [&](size_t number) { return of_batch(first + number * batch); }))
        all.insert(all.end(), kept.begin(), kept.end());
    }
    return all;
  }

 private:
  struct OfRank {
    Interval active;
    Column<Interval> in_mpi;  ///< if the trace has threads
  };

  bool is_recorded(size_t index) const {
    return run_.trace.ranks[run_.selection.ranks()[index]].ending != Ending::missing;
  }
  /// Adds the parts of one of the selected ranks to the sums.
  void add_rank(size_t index, Cut cut, std::span<Part> sums) const;

  const Run& run_;
  const Visits& visits_;
  Interval span_;
  bool has_threads_;
  Shared<OfRank> ranks_;  ///< as in the selection
};

[[gnu::flatten]] void VisitMeter::add_rank(size_t index, Cut cut, std::span<Part> sums) const {
  const int number = run_.selection.ranks()[index];
  const Rank& rank = run_.trace.ranks[number];
  const Interval active = ranks_[index].active;
  auto visits = std::span(visits_[number]).subspan(std::min(cut.first, visits_[number].size()));
  visits = visits.first(std::min(visits.size(), cut.count * cut.stride));
  const auto selected = [&](Interval part) { return run_.selection.overlap(number, part); };
  // Workers may be very many, each of which lives for a few visits.
  const uint32_t seats = rank.seats();
  std::vector<Time> of_workers(cut.count * (seats - 1));
  for (size_t thread = 1; thread < rank.threads.size(); ++thread) {
    if (!rank.is_working(thread)) continue;
    const UsefulTime time(run_.trace, run_.selection, number, thread);
    size_t hint = 0;
    for (size_t i = std::ranges::upper_bound(visits, time.life().begin, {}, &Interval::end) - visits.begin();
         i < visits.size() && visits[i].begin < time.life().end; ++i)
      if (const Interval visit = visits[i].within(span_); selected(visit) > 0)
        of_workers[i / cut.stride * (seats - 1) + rank.threads[thread].seat - 1] +=
            time.within(visit.within(active), hint);
  }
  std::optional<UsefulTime> of_main;
  if (!rank.threads.empty()) of_main.emplace(run_.trace, run_.selection, number, 0);
  size_t hint = 0;
  for (size_t place = 0, i = 0; place < cut.count; ++place) {
    Part part{.seats = seats};
    Time useful = 0, outside_mpi = 0;
    for (const size_t end = std::min(visits.size(), i + cut.stride); i < end; ++i) {
      const Interval visit = visits[i].within(span_);
      const Time length = selected(visit);
      if (length == 0) continue;
      if (part.visits++ == 0) part.extent.begin = visit.begin;
      part.extent.end = visit.end;
      part.longest += length;
      if (of_main) useful += of_main->within(visit.within(active), hint);
      if (has_threads_)
        for_each_part_outside(ranks_[index].in_mpi, visit.within(active),
                              [&](Interval piece) { outside_mpi += selected(piece); });
    }
    for (uint32_t seat = 0; seat < seats; ++seat) {
      const Time time = seat == 0 ? useful : of_workers[place * (seats - 1) + seat - 1];
      part.most_useful = std::max(part.most_useful, time);
      part.useful += seconds(time);
      part.in_mpi += seconds(part.longest - std::max(time, outside_mpi));
    }
    add(sums[place], part);
  }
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
  const Cut cut{first - 1, stride, (count - first) / stride + 1};
  return VisitMeter(run, visits).measure(cut, [&](Part part, size_t number) {
    part.first = number;
    part.last = std::min(count, number + stride - 1);
    return part;
  });
}

std::vector<Pace> measure_paces(const Run& run, const Visits& visits) {
  const size_t count = count_visits(visits);
  if (count == 0) return {};
  return VisitMeter(run, visits).measure({0, 1, count}, [](const Part& part, size_t number) {
    return Pace{number, seconds(part.longest), part.parallel()};
  });
}

Part measure_visit(const Run& run, const Visits& visits, size_t number) {
  return VisitMeter(run, visits).measure({number - 1, 1, 1}, [](Part part, size_t) { return part; }).at(0);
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
      std::ranges::any_of(measured, [](const Efficiency& e) { return e.threads.has_value(); }) &&
      std::ranges::any_of(runs, [](const Run& run) { return run.trace.has_constructs(); });
  const int if_devices = std::ranges::any_of(runs, [](const Run& run) { return run.trace.has_streams(); })
                             ? 0
                             : Field::never_in_text;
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
               {"frequency_scaling", Unit::share, if_compared},
               {"device_parallel", Unit::share, if_devices},
               {"device_load_balance", Unit::share, if_devices}}};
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
    const auto devices = runs[i].engine.get<DeviceUse>(runs[i].selection);
    table.rows.back().insert(table.rows.back().end(), {devices->parallel, devices->load_balance});
  }
  return table;
}

}  // namespace rankscope
