// A source file, with the calls, waits and samples on each of its lines.
#include <map>

#include "base/error.hpp"
#include "base/fortran_statements.hpp"
#include "engine/time/samples.hpp"
#include "engine/time/site_times.hpp"
#include "features/common/route.hpp"
#include "features/source/feature.hpp"
#include "format/trace_files.hpp"
#include "trace/logs/source_notes.hpp"

namespace rankscope::server {
namespace {

struct LineCost {
  uint64_t calls = 0;
  Time mpi = 0, waited = 0, sampled = 0;
  Time region = 0;   ///< in the regions that begin here, without the calls within them
  Time runtime = 0;  ///< in calls of threads, devices and files

  void add(const LineCost& other) {
    *this = {calls + other.calls,     mpi + other.mpi,       waited + other.waited,
             sampled + other.sampled, region + other.region, runtime + other.runtime};
  }
};

using LineCosts = std::map<uint32_t, LineCost>;

LineCost cost_of_site(const Trace& trace, const SiteTime& site) {
  const Function& function = trace.function_of(site.site);
  if (is_mpi(function.kind)) return {.calls = site.calls, .mpi = site.total};
  if (function.construct == Construct::idle) return {};
  if (function.construct == Construct::share || function.construct == Construct::task)
    return {.calls = site.calls,
            .region = trace.sample_period > 0 ? 0 : site.self};  // or it would count twice
  if (function.paradigm == Paradigm::user) return {.calls = site.calls, .region = site.self};
  return {.calls = site.calls, .runtime = site.self};
}

LineCosts costs_in_file(const OpenTrace& open, int file, const std::vector<LineRange>& continued,
                        const Selection& selection, int number, std::span<const SiteTime> sites) {
  const Trace& trace = open.trace;
  const Rank& rank = trace.ranks[number];
  LineCosts lines;
  const auto line_of = [&](LocationId place) {
    const uint32_t line = trace.locations[place].line;
    return open.files.of_location[place] == file ? &lines[whole_statements(continued, {line, line}).first]
                                                 : nullptr;
  };
  for (const SiteTime& site : sites)
    if (LineCost* line = line_of(trace.sites[site.site].location)) line->add(cost_of_site(trace, site));
  for (const Wait& wait : open.scene.waits_from(number, CallId(0)))
    if (const Time lost = time_lost(rank, number, wait, selection);
        lost > 0 && wait.kind != WaitKind::wait_for_work)
      if (LineCost* line = line_of(trace.sites[rank.calls[wait.call].site].location)) line->waited += lost;
  for (const Sample& sample : rank.samples)
    if (selection.filter() == nullptr && selection.contains(number, sample.time))
      if (LineCost* line = line_of(trace.frames[own_frame(trace, sample.frame)].location))
        line->sampled += trace.sample_period;
  return lines;
}

/// Only a trace that rankscope recorded has notes of its sources.
logs::SourceState state_of(const OpenTrace& open, int file, std::string_view text) {
  const Path folder = is_directory(Path(open.name)) ? Path(open.name) : Path(open.name).parent_path();
  if (open.trace.format != "rankscope" || !exists(folder / format::manifest_name))
    return logs::SourceState::unknown;
  return logs::state_of_source(logs::read_manifest(folder), open.files.paths[file], text);
}

}  // namespace

std::string answer_source(const Query& query) {
  const OpenTrace& open = query.open();
  const int file = query.file();
  const Selection selection = query.filtered(query.selection(), "filter.");
  Object answer;
  std::vector<LineRange> continued;
  try {
    const std::string text = query.read_source(open.files.paths[file]);
    continued = continued_statements(open.files.paths[file], text);
    const auto state = static_cast<size_t>(state_of(open, file, text));
    answer.add("text", text).add("state", logs::source_state_names[state]);
  } catch (const Error& problem) {
    answer.add("text", Cell()).add("problem", problem.what());
  }
  const SiteTimesByRank sites = site_times_by_rank(open.trace, selection, FileCalls::included);
  LineCosts all;
  for (const LineCosts& rank : map_in_parallel(sites.size(), [&](size_t index) {
         return costs_in_file(open, file, continued, selection, selection.ranks()[index], sites[index]);
       }))
    for (const auto& [line, cost] : rank) all[line].add(cost);
  Columns lines({"line", "calls", "mpi_s", "wait_s", "sampled_s", "region_s", "runtime_s"});
  for (const auto& [line, cost] : all)
    lines.add({line, cost.calls, seconds(cost.mpi), seconds(cost.waited), seconds(cost.sampled),
               seconds(cost.region), seconds(cost.runtime)});
  Columns statements({"first", "last"});
  for (const auto& [first, last] : continued) statements.add({first, last});
  answer.add("path", open.files.paths[file].string())
      .add_object("lines", lines.object())
      .add_object("continued", statements.object());
  return answer.text();
}

}  // namespace rankscope::server
