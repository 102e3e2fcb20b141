#include <fmt/core.h>

#include <map>

#include "base/names.hpp"
#include "base/text.hpp"
#include "engine/time/samples.hpp"
#include "engine/time/site_times.hpp"
#include "features/common/breakdown.hpp"
#include "features/common/computation.hpp"
#include "features/common/describe.hpp"
#include "features/common/time_table.hpp"
#include "features/profile/feature.hpp"
#include "features/profile/tree_tables.hpp"
#include "features/profile/whole_run.hpp"
#include "trace/model/dropped_calls.hpp"

namespace rankscope {
namespace {

/// The calls of MPI, of regions and on files.
struct CallTimes {
  explicit CallTimes(const Run& run)
      : by_rank(site_times_by_rank(run.trace, run.selection, FileCalls::included)),
        sites(merge_site_times(run.trace, run.selection, by_rank)),
        ranks(count_recorded(run.trace, run.selection)) {}

  template <class KeyOf>
  std::map<uint32_t, Spread> spreads(const KeyOf& key_of) const {
    std::map<uint32_t, Spread> all;
    for (const std::vector<SiteTime>& rank : by_rank) {
      std::map<uint32_t, Time> times;
      for (const SiteTime& site : rank) times[key_of(site.site)] += site.total;
      add_rank(all, times);
    }
    return all;
  }

  SiteTimesByRank by_rank;
  std::vector<SiteTime> sites;
  size_t ranks;
};

Table functions_table(const Trace& trace, const CallTimes& times) {
  std::map<std::string, SiteTime> by_name;
  for (const SiteTime& site : times.sites) {
    SiteTime& sum = by_name[trace.function_of(site.site).name];
    sum = {site.site, sum.calls + site.calls, sum.total + site.total, sum.self + site.self};
  }
  std::vector<std::pair<std::string, SiteTime>> sorted(by_name.begin(), by_name.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.total; });
  Table table{"functions",
              "Time by function, summed over ranks",
              {{"function", Unit::function},
               {"calls", Unit::count},
               {"total_s", Unit::seconds},
               {"self_s", Unit::seconds},
               {"mean_s", Unit::seconds, 1}}};
  add_spread_fields(table);
  const auto spreads = times.spreads([&](SiteId site) { return trace.sites[site].function; });
  for (const auto& [name, sum] : sorted) {
    table.rows.push_back(
        {name, sum.calls, seconds(sum.total), seconds(sum.self),
         sum.calls > 0 ? Cell(seconds(sum.total) / static_cast<double>(sum.calls)) : Cell()});
    spreads.at(trace.sites[sum.site].function).add_cells(table.rows.back(), times.ranks);
  }
  return table;
}

Table sites_table(const Trace& trace, const CallTimes& times) {
  Table table{"sites",
              "Time by call site, summed over ranks",
              {{"function", Unit::function},
               site_field,
               caller_field,
               {"calls", Unit::count},
               {"total_s", Unit::seconds},
               {"max_per_rank_s", Unit::seconds, 1},
               {"min_per_rank_s", Unit::seconds, 3},
               {"mean_per_rank_s", Unit::seconds, 4},
               through_field}};
  table.in_text = trace.locations.size() > 1;
  const auto spreads = times.spreads([](SiteId site) { return site; });
  for (const SiteTime& site : times.sites) {
    Row spread;
    spreads.at(site.site).add_cells(spread, times.ranks);
    const Location& location = trace.location_of(site.site);
    table.rows.push_back({trace.function_of(site.site).name, site_cell(location), caller_cell(location),
                          site.calls, seconds(site.total), spread[2], spread[0], spread[1],
                          through_cell(trace, site.site)});
  }
  return table;
}

Table sampled_table(const Run& run, const std::vector<Time>& sampled, const SampledByRank& by_rank) {
  std::map<std::string, Spread> spreads;
  for (const auto& rank : by_rank) {
    std::map<std::string, Time> times;
    for (const auto& [frame, time] : rank)
      times[function_around(run.trace.locations[run.trace.frames[frame].location])] += time;
    add_rank(spreads, times);
  }
  Table table = computation_table(run.trace, sampled);
  add_spread_fields(table);
  const size_t ranks = count_recorded(run.trace, run.selection);
  for (Row& row : table.rows) spreads[std::get<std::string>(row.front().value)].add_cells(row, ranks);
  return table;
}

bool has_code(const Trace& trace) {
  return std::ranges::any_of(trace.ranks, [](const Rank& rank) { return !rank.nest.loops.empty(); });
}

Table loops_table(const Run& run) {
  Table table{"loops",
              "Loops",
              {{"loop", Unit::number},
               {"parent", Unit::number},
               site_field,
               caller_field,
               {"trips", Unit::count},
               {"seconds", Unit::seconds},
               {"function", Unit::function},
               {"may_be_more", Unit::remark}}};
  const std::vector<Loop>& loops = run.engine.get<Loops>().all;
  table.in_text = loops.size() > 1;
  if (!has_code(run.trace)) table.title = "Loops, guessed from the order of calls";
  for (size_t index = 0; index < loops.size(); ++index) {
    Time longest = 0;
    for (const int rank : run.selection.ranks()) {
      Time time = 0;
      for (const Interval trip : loops[index].trips[rank]) time += run.selection.overlap(rank, trip);
      longest = std::max(longest, time);
    }
    const Location& location = run.trace.location_of(loops[index].site);
    const std::optional<size_t> parent = loops[index].parent;
    table.rows.push_back({index + 1, parent ? Cell(*parent + 1) : Cell(), site_cell(location),
                          caller_cell(location), count_visits(loops[index].trips), seconds(longest),
                          text_or_null(loops[index].function), loops[index].may_be_more});
  }
  return table;
}

Row time_cells(const Part& part) { return {part.total, part.useful, part.in_mpi, part.in_mpi / part.total}; }

std::string describe_iterations(const Trace& trace, const Loop& loop, int64_t count, std::string_view table) {
  std::string text = "Found " + show_count(count, "iteration");
  if (loop.site.exists())
    text += fmt::format(" of the loop{} that ends with {}",
                        loop.function.empty() ? "" : " in " + short_function(loop.function),
                        describe_site(trace, loop.site));
  text += fmt::format("; --table {} shows how they changed.", table);
  if (loop.rank) text += fmt::format(" They were counted on rank {}.", *loop.rank);
  if (!loop.unseen_in.empty())
    text += fmt::format(
        " A loop around it in {} shows no trips of its own, so these may be its trips or their stages.",
        short_function(loop.unseen_in));
  if (loop.may_be_more)
    text += " Each may be several trips, since a trip need not show in the main thread's calls.";
  if (loop.site.exists() && !has_code(trace)) text += " The loop is a guess from the order of calls.";
  return text;
}

/// Text has no room for all of it. It shows the marked phases, or the iterations of a chosen phase.
void add_breakdown(const Request& request, Report& report) {
  const Run& run = request.run();
  const PartColumns columns{"Time",
                            {{"total_s", Unit::seconds},
                             {"computation_s", Unit::seconds},
                             {"mpi_s", Unit::seconds},
                             {"mpi_share", Unit::share, 1}},
                            time_cells};
  std::vector<Table> tables = breakdown_tables(run, columns);
  Table& phases = tables.front();
  Table& ranges = tables.back();
  ranges.in_text = request.arguments.has("phase") && ranges.size() > 1;
  phases.in_text = !run.trace.phases.empty() && !ranges.in_text;
  if (ranges.size() > 1 && !ranges.in_text)
    report.summary.push_back(describe_iterations(run.trace, run.engine.get<Iterations>().loop,
                                                 static_cast<int64_t>(tables[1].size()), ranges.name));
  std::ranges::move(tables, std::back_inserter(report.tables));
}

/// The tree and the ranges of iterations have about ten rows each; the other tables share what is left.
void fit_to_screen(std::vector<Table>& tables) {
  constexpr uint64_t screen = 48;
  constexpr uint64_t frame = 4;
  uint64_t room = screen;
  std::vector<Table*> lists;
  for (Table& table : tables) {
    if (!table.in_text || table.size() == 0) continue;
    if (table.name == "outline" || table.name == "iteration_ranges")
      room -= table.size() + frame;
    else
      lists.push_back(&table);
  }
  std::ranges::stable_sort(lists, {}, &Table::size);
  for (size_t i = 0; i < lists.size(); ++i) {
    lists[i]->rows_in_text = std::clamp<uint64_t>(room / (lists.size() - i), frame + 4, frame + 20) - frame;
    room -= std::min(room, std::min(lists[i]->size(), lists[i]->rows_in_text) + frame);
  }
}

Report analyse(const Request& request) {
  constexpr size_t outline_rows = 12;
  const Run& run = request.run();
  const CallTimes sites(run);
  if (run.selection.filter() != nullptr)
    return {.tables = {functions_table(run.trace, sites), sites_table(run.trace, sites)}};
  const std::vector<Time> sampled = sampled_time(run.trace, run.selection);
  const SampledByRank by_rank = sampled_by_rank(run.trace, run.selection);
  const std::vector<TreeNode> tree = call_tree(run, by_rank);
  Report report{.tables = {functions_table(run.trace, sites), sites_table(run.trace, sites),
                           sampled_table(run, sampled, by_rank), tree_table(run.trace, tree, sites.ranks),
                           outline_table(run.trace, tree, outline_rows)}};
  add_breakdown(request, report);
  report.tables.push_back(loops_table(run));
  report.tables.push_back(time_table(run));
  if (report.tables.back().size() > 0)
    report.summary.insert(report.summary.begin(), fmt::format("Ranks spend {}.", describe_time(run)));
  if (std::ranges::count(run.trace.unseen, resources::unseen_middle, &Unseen::kind) > 0)
    report.tables.push_back(whole_run_table(run));
  fit_to_screen(report.tables);
  return report;
}

}  // namespace

Command profile_command() {
  return {.name = "profile",
          .help = "Time by function, call site, call path, phase and iteration",
          .analyse = analyse,
          .is_shared = true,
          .filters_calls = true};
}

}  // namespace rankscope
