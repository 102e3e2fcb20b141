// Where faults happened: by line, by region of memory, and in each peak.
#include <map>

#include "base/parallel.hpp"
#include "features/common/describe.hpp"
#include "features/paging/tables.hpp"
#include "trace/model/paging.hpp"

namespace rankscope::paging {
namespace {

struct FaultTally {
  int64_t minor = 0, major = 0;
  Time time = 0;

  int64_t count() const { return minor + major; }
};
using FaultTallies = std::map<uint32_t, FaultTally>;

/// Adds each selected fault to `*tally_of(fault, time)`, unless that is null.
template <class TallyOf>
void add_up_faults(const Trace& trace, const Usage& usage, const TallyOf& tally_of) {
  const resources::Faults faults(trace.ranks[usage.rank]);
  for (size_t i = 0; i < faults.size(); ++i) {
    const Interval interval = faults.interval(i);
    if (!usage.selection->contains(usage.rank, interval.begin)) continue;
    FaultTally* tally = tally_of(faults[i], interval.begin);
    if (tally == nullptr) continue;
    ++(faults[i].is_major != 0 ? tally->major : tally->minor);
    tally->time += usage.selection->overlap(usage.rank, interval);
  }
}

struct WeighedRow {
  std::pair<bool, int64_t> weight;  ///< whether it names a place, and its faults
  Row row;
  const std::pair<const std::string, int64_t>* total = nullptr;  ///< of its place
};

/// A row's texts, which are the same on each rank.
std::string place_in(const Row& row) {
  std::string place;
  for (const Cell& cell : row)
    if (const auto* text = std::get_if<std::string>(&cell.value)) place += *text + '\n';
  return place;
}

/// With `by_place`, the rows of a place stand together, and its total over ranks decides where.
template <class RowsOf>
std::vector<Row> heaviest_first(const Study& study, bool by_place, const RowsOf& rows_of) {
  std::vector<WeighedRow> all;
  for (auto& rows :
       map_in_parallel(study.ranks.size(), [&](size_t index) { return rows_of(study.ranks[index]); }))
    std::ranges::move(rows, std::back_inserter(all));
  std::map<std::string, int64_t> totals;
  for (const WeighedRow& weighed : all)
    totals[by_place ? place_in(weighed.row) : ""] += weighed.weight.second;
  for (WeighedRow& weighed : all) weighed.total = &*totals.find(by_place ? place_in(weighed.row) : "");
  std::ranges::stable_sort(all, std::greater(), [](const WeighedRow& one) {
    return std::tuple(one.weight.first, one.total->second, std::string_view(one.total->first),
                      one.weight.second);
  });
  std::vector<Row> rows;
  rows.reserve(all.size());
  for (WeighedRow& weighed : all) rows.push_back(std::move(weighed.row));
  return rows;
}

std::vector<WeighedRow> site_rows(const Study& study, const Usage& usage) {
  FaultTallies by_line;
  add_up_faults(study.trace, usage,
                [&](const resources::Fault& fault, Time) { return &by_line[fault.line]; });
  FaultTally left{whole(usage.amount(usage.minor, study.span)), whole(usage.amount(usage.major, study.span))};
  std::vector<WeighedRow> rows;
  FaultTally recorders;
  for (const auto& [line, tally] : by_line) {
    const Location& location = study.trace.locations[line];
    const bool is_recorders = resources::is_recorders(location);
    if (is_recorders) recorders = {recorders.minor + tally.minor, recorders.major + tally.major};
    if (is_recorders || !location.site()) continue;
    rows.push_back({{true, tally.count()},
                    {usage.rank, site_cell(location), tally.minor, tally.major, caller_cell(location),
                     seconds(tally.time), Cell()}});
    left = {left.minor - tally.minor, left.major - tally.major};
  }
  const auto add_rest = [&](const char* what, int64_t minor, int64_t major) {
    // At a window's edge, counters are estimates and single faults are not.
    const FaultTally part{std::max<int64_t>(0, std::min(minor, left.minor)),
                          std::max<int64_t>(0, std::min(major, left.major))};
    left = {left.minor - part.minor, left.major - part.major};
    if (part.count() > 0)
      rows.push_back(
          {{false, part.count()}, {usage.rank, Cell(), part.minor, part.major, Cell(), Cell(), what}});
  };
  const auto unseen = [&](std::string_view metric) {
    return whole(usage.rise(Curve(study.trace, study.trace.ranks[usage.rank], metric), study.span));
  };
  namespace names = resources::usage;
  add_rest("in the recorder", recorders.minor, recorders.major);
  add_rest("before recording began", whole(usage.initial(usage.minor, study.span)),
           whole(usage.initial(usage.major, study.span)));
  add_rest("in system calls", unseen(names::system_minor_faults), unseen(names::system_major_faults));
  add_rest("lost", unseen(names::lost_minor_faults), unseen(names::lost_major_faults));
  add_rest("not attributed", left.minor, left.major);
  return rows;
}

std::vector<WeighedRow> region_rows(const Trace& trace, const Usage& usage) {
  FaultTallies by_region;
  add_up_faults(trace, usage, [&](const resources::Fault& fault, Time) { return &by_region[fault.region]; });
  std::vector<WeighedRow> rows;
  rows.reserve(by_region.size());
  for (const auto& [region, tally] : by_region)
    rows.push_back({{true, tally.count()},
                    {usage.rank, trace.files[region], tally.minor, tally.major, seconds(tally.time)}});
  return rows;
}

std::vector<WeighedRow> peak_rows(const Trace& trace, const Skyline& skyline) {
  const std::vector<Stretch>& peaks = skyline.peaks;
  const Usage& usage = skyline.usage;
  std::vector<FaultTallies> lines(peaks.size());
  add_up_faults(trace, usage, [&](const resources::Fault& fault, Time time) {
    const auto peak =
        std::ranges::upper_bound(peaks, time, {}, [](const Stretch& s) { return s.interval.end; });
    return peak != peaks.end() && peak->interval.begin <= time ? &lines[peak - peaks.begin()][fault.line]
                                                               : nullptr;
  });
  std::vector<WeighedRow> rows;
  rows.reserve(peaks.size());
  for (size_t i = 0; i < peaks.size(); ++i) {
    const auto most =
        std::ranges::max_element(lines[i], {}, [](const auto& line) { return line.second.count(); });
    const Location& location = trace.locations[most != lines[i].end() ? most->first : 0];
    const Stretch& peak = peaks[i];
    rows.push_back({{true, whole(peak.faults)},
                    {usage.rank, seconds(peak.interval.begin), seconds(peak.interval.end), whole(peak.rate()),
                     whole(peak.faults), whole(usage.rise(usage.major, peak.interval)), site_cell(location),
                     caller_cell(location)}});
  }
  return rows;
}

}  // namespace

Table summed_over_ranks(const Table& by_rank, std::string name) {
  Table table{.name = std::move(name),
              .title = by_rank.title + ", summed over ranks",
              .fields = by_rank.fields,
              .when_empty = by_rank.when_empty,
              .rows_in_text = by_rank.rows_in_text};
  table.fields.front() = {"ranks", Unit::plain, 1};
  for (size_t index = 0; index < by_rank.rows.size(); ++index) {
    const Row& row = by_rank.rows[index];
    const bool is_new = index == 0 || place_in(row) != place_in(by_rank.rows[index - 1]);
    if (is_new) table.rows.emplace_back(row).front() = std::vector<int>();
    Row& sum = table.rows.back();
    auto& ranks = std::get<std::vector<int>>(sum.front().value);
    const auto rank = static_cast<int>(std::get<int64_t>(row.front().value));
    if (const auto at = std::ranges::lower_bound(ranks, rank); at == ranks.end() || *at != rank)
      ranks.insert(at, rank);
    for (size_t column = 1; !is_new && column < row.size(); ++column) {
      if (auto* count = std::get_if<int64_t>(&sum[column].value))
        *count += std::get<int64_t>(row[column].value);
      if (auto* time = std::get_if<double>(&sum[column].value)) *time += std::get<double>(row[column].value);
    }
  }
  return table;
}

Table sites_table(const Study& study) {
  return {
      .name = "sites",
      .title = "Faults by line",
      .fields = {{"rank", Unit::number},
                 site_field,
                 {"minor", Unit::count},
                 {"major", Unit::count},
                 {"caller", Unit::function, 1},
                 {"seconds", Unit::seconds},
                 {"what"}},
      .rows = heaviest_first(study, true, [&](const Skyline& rank) { return site_rows(study, rank.usage); }),
      .rows_in_text = 12,
      .in_text = false};
}

Table regions_table(const Study& study) {
  return {.name = "regions",
          .title = "Faults by region of memory",
          .fields = {{"rank", Unit::number},
                     {"region"},
                     {"minor", Unit::count},
                     {"major", Unit::count},
                     {"seconds", Unit::seconds}},
          .rows = heaviest_first(study, true,
                                 [&](const Skyline& rank) { return region_rows(study.trace, rank.usage); }),
          .when_empty = "",
          .rows_in_text = 8,
          .in_text = false};
}

Table peaks_table(const Study& study) {
  return {
      .name = "peaks",
      .title = "Peaks (rates are faults a second)",
      .fields = {{"rank", Unit::number},
                 {"start_s", Unit::moment},
                 {"end_s", Unit::moment},
                 {"rate", Unit::count},
                 {"faults", Unit::count},
                 {"major", Unit::count, 1},
                 site_field,
                 {"caller", Unit::function, 2}},
      .rows = heaviest_first(study, false, [&](const Skyline& rank) { return peak_rows(study.trace, rank); }),
      .rows_in_text = 8};
}

}  // namespace rankscope::paging
