// The tables of times before and after.
#include <cmath>
#include <map>

#include "engine/loops/phases.hpp"
#include "engine/time/samples.hpp"
#include "engine/waits/wait_sums.hpp"
#include "features/common/describe.hpp"
#include "features/diff/comparison.hpp"
#include "features/diff/site_pairs.hpp"

namespace rankscope {
namespace {

constexpr int only_in_data = Field::never_in_text;

struct Entry {
  Row name;
  std::vector<double> seconds;  ///< by run, summed over ranks
  Row details;
};

Change change_per_rank(const Comparison& comparison, std::vector<double> seconds) {
  for (size_t run = 0; run < seconds.size(); ++run)
    seconds[run] /= static_cast<double>(std::max<size_t>(1, comparison.runs[run].selection.ranks().size()));
  return comparison.change_of(seconds);
}

/// Sums over different numbers of ranks cannot be compared, so text then shows the means instead.
Table change_table(const Comparison& comparison, Table table, const std::vector<Entry>& entries,
                   const std::vector<Field>& details = {}) {
  const bool shows_sums = comparison.ranks_before() == comparison.ranks_after();
  table.title += shows_sums ? ", summed over ranks" : ", as means per rank";
  table.rows_in_text = details.empty() ? 3 : 5;
  table.when_empty = "";
  for (const bool sums : {true, false})
    for (const std::string name : {"before", "after", "change", "noise"})
      table.fields.push_back(
          {name + (sums ? "_s" : "_per_rank_s"), Unit::seconds, sums == shows_sums ? 0 : only_in_data});
  table.fields.push_back({"clear", Unit::plain, 1});
  table.fields.insert(table.fields.end(), details.begin(), details.end());

  std::multimap<double, Row, std::greater<>> by_size;
  for (const Entry& entry : entries) {
    const Change mean = change_per_rank(comparison, entry.seconds);
    Row& row = by_size.emplace(std::abs(mean.amount()), entry.name)->second;
    for (const Change& change : {comparison.change_of(entry.seconds), mean})
      row.insert(row.end(), {change.before, change.after, change.amount(), change.noise});
    row.emplace_back(mean.noise ? std::optional(mean.is_clear()) : std::nullopt);
    row.insert(row.end(), entry.details.begin(), entry.details.end());
  }
  for (auto& [size, row] : by_size) table.rows.push_back(std::move(row));
  return table;
}

using TimeByName = std::map<std::string, Time>;

std::vector<Entry> pair_by_name(const Comparison& comparison, TimeByName (*measure)(const Run&)) {
  const size_t runs = comparison.runs.size();
  std::map<std::string, std::vector<double>> by_name;
  for (size_t run = 0; run < runs; ++run)
    for (const auto& [name, time] : measure(comparison.runs[run]))
      if (time > 0) by_name.try_emplace(name, runs).first->second[run] = seconds(time);
  std::vector<Entry> entries;
  entries.reserve(by_name.size());
  for (const auto& [name, times] : by_name) entries.push_back({{name}, times});
  return entries;
}

TimeByName time_by_phase(const Run& run) {
  TimeByName times;
  for (const auto& [name, by_rank] : all_phases(run.engine)) {
    Time& time = times[name];
    for (const int rank : run.selection.ranks())
      for (const Interval interval : by_rank[rank]) time += run.selection.overlap(rank, interval);
  }
  return times;
}

TimeByName time_by_wait_kind(const Run& run) {
  TimeByName times;
  for (const WaitSum& sum : sum_waits_by_thread(run.engine, run.selection, WaitsAre::streamed))
    times[name_of(sum.kind)] += sum.time;
  return times;
}

TimeByName time_by_sampled_function(const Run& run) {
  const Trace& trace = run.trace;
  const std::vector<Time> by_frame = sampled_time(trace, run.selection);
  TimeByName times;
  for (size_t frame = 0; frame < by_frame.size(); ++frame)
    if (by_frame[frame] > 0)
      times[function_around(trace.locations[trace.frames[frame].location])] += by_frame[frame];
  return times;
}

}  // namespace

Table changed_sites(const Comparison& comparison) {
  std::vector<Entry> entries;
  for (const PairedSite& site : pair_sites(comparison.runs)) {
    const Change calls = comparison.change_of(site.calls);
    entries.push_back(
        {{site.function, site_cell(*site.last), caller_cell(*site.last)},
         site.seconds,
         {site.first_run < comparison.before ? site_cell(*site.first) : Cell(), calls.before, calls.after}});
  }
  return change_table(comparison,
                      {"sites", "Time in calls", {{"function", Unit::function}, site_field, caller_field}},
                      entries,
                      {{"before_site", Unit::site, only_in_data},
                       {"before_calls", Unit::plain, only_in_data},
                       {"after_calls", Unit::plain, only_in_data}});
}

Table changed_phases(const Comparison& comparison) {
  return change_table(comparison, {"phases", "Phases", {{"phase"}}}, pair_by_name(comparison, time_by_phase));
}

Table changed_waits(const Comparison& comparison) {
  return change_table(comparison, {"waits", "Waiting", {{"kind"}}},
                      pair_by_name(comparison, time_by_wait_kind));
}

Table changed_computation(const Comparison& comparison) {
  // Against a run without samples, every function would seem new.
  const bool all_sampled =
      std::ranges::all_of(comparison.runs, [](const Run& run) { return run.trace.sample_period > 0; });
  return change_table(
      comparison, {"computation", "Sampled computation", {{"function", Unit::function}}},
      all_sampled ? pair_by_name(comparison, time_by_sampled_function) : std::vector<Entry>());
}

}  // namespace rankscope
