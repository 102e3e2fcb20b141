#include "trace/model/paging.hpp"

#include <fmt/core.h>

#include <map>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "engine/by_rank.hpp"
#include "features/common/causes.hpp"
#include "features/common/describe.hpp"
#include "features/paging/feature.hpp"
#include "features/paging/tables.hpp"

namespace rankscope {
namespace paging {
namespace {

Row usage_row(const Study& study, const Skyline& skyline) {
  const Usage& usage = skyline.usage;
  const auto total = [&](const Curve& curve) {
    return curve.empty() ? Cell() : Cell(whole(usage.amount(curve, study.span)));
  };
  const auto total_of = [&](std::string_view metric) {
    return total(Curve(study.trace, study.trace.ranks[usage.rank], metric));
  };
  std::optional<int64_t> resident;
  usage.selection->for_each_part(usage.rank, study.span, [&](Interval part) {
    if (part.length() > 0 && !usage.resident.empty() && usage.resident.times().front() < part.end)
      resident = std::max(resident.value_or(0), whole(usage.resident.highest(part)));
  });
  return {usage.rank,
          total(usage.minor),
          total(usage.major),
          whole(skyline.background),
          skyline.peaks.size(),
          resident,
          total(usage.read),
          total(usage.written),
          total_of(resources::usage::voluntary_switches),
          total_of(resources::usage::involuntary_switches)};
}

/// Text cuts the table short, and these rows come last in it.
std::string describe_faults_without_lines(const Table& sites) {
  const auto column = [&](const char* name) {
    return std::ranges::find(sites.fields, name, &Field::name) - sites.fields.begin();
  };
  std::map<std::string, int64_t> faults;
  for (const Row& row : sites.rows)
    if (const auto* what = std::get_if<std::string>(&row[column("what")].value))
      for (const char* kind : {"minor", "major"}) faults[*what] += std::get<int64_t>(row[column(kind)].value);
  std::vector<std::string> parts;
  parts.reserve(faults.size());
  for (const auto& [what, count] : faults) parts.push_back(fmt::format("{} {}", show_count(count), what));
  return parts.empty() ? "Each has a line." : fmt::format("Without a line: {}.", show_list(parts));
}

std::vector<std::string> paging_summary(const Study& study, const Table& sites) {
  if (study.ranks.empty())
    return {"These ranks have no counts of page faults; `rankscope record` takes them."};
  double minor = 0, major = 0, in_peaks = 0;
  int64_t peaks = 0;
  bool has_lines = false;
  for (const Skyline& skyline : study.ranks) {
    const Usage& usage = skyline.usage;
    minor += usage.amount(usage.minor, study.span);
    major += usage.amount(usage.major, study.span);
    for (const Stretch& peak : skyline.peaks) in_peaks += peak.faults;
    peaks += std::ssize(skyline.peaks);
    has_lines = has_lines || !resources::Faults(study.trace.ranks[usage.rank]).empty();
  }
  std::vector<std::string> summary = {
      fmt::format("{} minor and {} on {}{}.", show_count(whole(minor)),
                  show_count(whole(major), "major fault"), show_count(std::ssize(study.ranks), "rank"),
                  peaks > 0 ? fmt::format("; {} of them in {}", show_share(in_peaks / (minor + major)),
                                          show_count(peaks, "peak"))
                            : "")};
  summary.push_back(has_lines ? describe_faults_without_lines(sites)
                              : "Lines and regions of memory need `record --faults`, with perf events.");
  return summary;
}

std::vector<std::string> lost_fault_warnings(const Study& study) {
  double lost = 0;
  std::vector<int> ranks;
  for (const Skyline& skyline : study.ranks) {
    const Usage& usage = skyline.usage;
    const double before = lost;
    for (const auto metric : {resources::usage::lost_minor_faults, resources::usage::lost_major_faults})
      lost += usage.rise(Curve(study.trace, study.trace.ranks[usage.rank], metric), study.span);
    if (lost - before >= 1) ranks.push_back(usage.rank);
  }
  if (ranks.empty()) return {};
  return {fmt::format("the samples of {} on {} found no room; a higher ulimit -l gives larger buffers",
                      show_count(whole(lost), "fault"), show_ranks(ranks))};
}

Report analyse_paging(const Request& request) {
  const Run& run = request.run();
  const auto points = static_cast<size_t>(request.arguments.integer("points", 1, 100'000).value_or(100));
  const Interval span = span_of_readings(run.trace, run.selection);
  auto skylines = map_ranks(run.trace, run.selection, [&](int number, const Rank&) {
    return skyline_of(Usage(run.trace, run.selection, number), span);
  });
  std::erase_if(skylines, [](const Skyline& skyline) { return skyline.usage.minor.empty(); });
  const auto study = std::make_shared<const Study>(Study{run.trace, span, std::move(skylines)});
  const Table sites = sites_table(*study);
  const Table regions = regions_table(*study);
  return {.summary = paging_summary(*study, sites),
          .tables = {sites, summed_over_ranks(sites, "lines"), summed_over_ranks(regions, "arrays"),
                     heap_table(*study), peaks_table(*study), ranks_table(*study), regions,
                     correlations_table(*study), skyline_table(study, points), load_table(*study, points),
                     caused_waits(request, "paging")},
          .warnings = lost_fault_warnings(*study),
          .listings = drawings(*study)};
}

}  // namespace

Table ranks_table(const Study& study) {
  return {.name = "ranks",
          .title = "Ranks",
          .fields = {{"rank", Unit::number},
                     {"minor", Unit::count},
                     {"major", Unit::count},
                     {"background_rate", Unit::count, 1},
                     {"peaks", Unit::count},
                     {"peak_resident_bytes", Unit::bytes},
                     {"storage_read_bytes", Unit::bytes, 2},
                     {"storage_written_bytes", Unit::bytes, 2},
                     {"voluntary_switches", Unit::count, 4},
                     {"involuntary_switches", Unit::count, 4}},
          .rows = map_in_parallel(study.ranks.size(),
                                  [&](size_t index) { return usage_row(study, study.ranks[index]); }),
          .rows_in_text = 8};
}

}  // namespace paging

Command paging_command() {
  return {"paging",
          "Page faults by line, region and time, and the load on memory and storage",
          paging::analyse_paging,
          {{"points", "N", "How many steps of time the tables skyline and load have; 100 by default"}}};
}

}  // namespace rankscope
