// Answers about a whole trace or selection.
#include <cmath>

#include "app/commands/commands.hpp"
#include "app/commands/option_files.hpp"
#include "app/server/routes.hpp"
#include "base/error.hpp"
#include "engine/by_rank.hpp"
#include "engine/loops/phases.hpp"
#include "engine/tiles/matrix.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/samples.hpp"
#include "features/common/describe.hpp"
#include "features/probes/hits.hpp"
#include "report/render.hpp"
#include "trace/model/io_calls.hpp"
#include "trace/model/paging.hpp"

namespace rankscope::server {
namespace {

std::vector<Object> describe_ranks(const Trace& trace) {
  std::vector<Object> ranks;
  for (const Rank& rank : trace.ranks) {
    std::vector<Cell> threads;
    std::ranges::transform(rank.threads, std::back_inserter(threads), &Thread::name);
    ranks.emplace_back().add("host", rank.host).add_list("threads", threads);
  }
  return ranks;
}

std::vector<Object> describe_sites(const OpenTrace& open) {
  std::vector<Object> sites;
  for (SiteId id(0); id < open.trace.sites.size(); ++id) {
    const Location& location = open.trace.location_of(id);
    sites.emplace_back()
        .add("function", open.trace.function_of(id).name)
        .add("category", static_cast<int>(open.scene.category(id)))
        .add("site", site_cell(location))
        .add("caller", caller_cell(location))
        .add("file", open.file_of(open.trace.sites[id].location))
        .add("line", location.line);
  }
  return sites;
}

bool any_rank_has_raw_stream(const Trace& trace, uint16_t content) {
  return std::ranges::any_of(trace.ranks, [&](const Rank& rank) {
    return std::ranges::find(rank.raw_streams, content, &RawStream::content) != rank.raw_streams.end();
  });
}

struct LineCost {
  uint64_t calls = 0;
  Time mpi = 0, waited = 0, sampled = 0;
};
using LineCosts = std::map<uint32_t, LineCost>;

LineCosts costs_in_file(const OpenTrace& open, int file, const Selection& selection, int number) {
  const Trace& trace = open.trace;
  const Rank& rank = trace.ranks[number];
  LineCosts lines;
  const auto line_of = [&](LocationId place) {
    return open.file_of(place) == file ? &lines[trace.locations[place].line] : nullptr;
  };
  for (const Call& call : rank.calls) {
    if (LineCost* line =
            selection.touches(number, call) ? line_of(trace.sites[call.site].location) : nullptr) {
      line->calls += rank.count_of(call);
      if (trace.is_mpi_call(call))
        line->mpi += rank.busy_part(call, selection.overlap(number, {call.enter, call.leave}));
    }
  }
  for (const Wait& wait : open.scene.waits_from(number, CallId(0)))
    if (const Time lost = time_lost(rank, number, wait, selection); lost > 0)
      if (LineCost* line = line_of(trace.sites[rank.calls[wait.call].site].location)) line->waited += lost;
  for (const Sample& sample : rank.samples)
    if (selection.contains(number, sample.time))
      if (LineCost* line = line_of(trace.frames[own_frame(trace, sample.frame)].location))
        line->sampled += trace.sample_period;
  return lines;
}

}  // namespace

std::string answer_trace(const Query& query) {
  const OpenTrace& open = query.open();
  const Trace& trace = open.trace;
  std::vector<Cell> names;
  std::vector<Cell> files;
  std::vector<Cell> kinds;
  std::vector<Object> metrics;
  std::ranges::transform(query.session.traces, std::back_inserter(names), &OpenTrace::name);
  std::ranges::transform(open.files(), std::back_inserter(files), &Path::native);
  kinds.reserve(wait_kind_count);
  for (size_t kind = 0; kind < wait_kind_count; ++kind)
    kinds.emplace_back(name_of(static_cast<WaitKind>(kind)));
  for (const Metric& metric : trace.metrics)
    metrics.emplace_back()
        .add("name", metric.name)
        .add("unit", metric.unit)
        .add("accumulates", metric.accumulates);
  return Object()
      .add("name", open.name)
      .add_list("traces", names)
      .add("duration_s", seconds(trace.duration))
      .add("complete", trace.complete)
      .add("has_calls",
           std::ranges::any_of(trace.ranks, [](const Rank& rank) { return !rank.calls.empty(); }))
      .add("has_mesh", mesh::has_mesh(trace))
      .add("has_io", any_rank_has_raw_stream(trace, resources::IoCall::content))
      .add("has_paging", std::ranges::count(trace.metrics, resources::usage::minor_faults, &Metric::name) > 0)
      .add("has_probes", any_rank_has_raw_stream(trace, resources::probes_content))
      .add_list("warnings", cells_of(trace.warnings))
      .add_objects("ranks", describe_ranks(trace))
      .add_list("phases", cells_of(phase_names(trace)))
      .add_objects("metrics", metrics)
      .add_list("files", files)
      .add("communicators", trace.communicators.size())
      .add_list("categories", cells_of(category_names))
      .add_list("wait_kinds", kinds)
      .add_objects("sites", describe_sites(open))
      .text();
}

std::string answer_command(const Query& query, const std::string& name) {
  const auto command = std::ranges::find(all_commands(), name, &Command::name);
  if (command == all_commands().end() || writes_files(*command, query.arguments))
    throw Error("the viewer offers no command '{}' with these options", name);
  if (name == "balance") refuse_plug_ins(query.arguments);
  Request request{.arguments = query.arguments, .files = inline_option_files(*command, query.arguments)};
  for (const OpenTrace& open : query.session.traces) {
    const bool takes_all =
        command->fewest_traces > 1 || (command->most_traces > 1 && !query.arguments.has("trace"));
    if (takes_all || &open == &query.open())
      request.runs.push_back({open.name, open.engine, select(open.trace, query.arguments)});
  }
  if (request.runs.size() < command->fewest_traces)
    throw Error("{} needs {} traces; give them all to 'rankscope view'", name, command->fewest_traces);
  Report report = run_command(*command, request);
  for (const std::string& unwanted : query.arguments.all("without"))
    std::erase_if(report.tables, [&](const Table& table) { return table.name == unwanted; });
  std::string body;
  render_json(report, {query.arguments.text("table"), query.arguments.integer("limit", 0, INT64_MAX)},
              [&](std::string_view part) {
                constexpr size_t largest = size_t{128} << 20;
                if (body.size() > largest)
                  throw Error("the answer would pass 128 MiB; narrow the selection, or set a limit");
                body += part;
              });
  return body;
}

std::string answer_matrix(const Query& query) {
  const Matrix matrix = measure_matrix(query.open().scene, query.selection(), query.count("cells", 128, 512));
  return Object()
      .add("size", matrix.size)
      .add("block", matrix.block)
      .add_list("count", cells_of(matrix.count))
      .add_list("bytes", cells_of(matrix.bytes))
      .add_list("wait_s", cells_of(matrix.waited))
      .text();
}

std::string answer_groups(const Query& query) {
  const Trace& trace = query.trace();
  const Selection selection = query.selection();
  const Efficiency efficiency = measure_efficiency(trace, selection);
  using Calls = std::vector<std::pair<uint32_t, uint64_t>>;  // how often each site was called, polls aside
  const auto calls = map_in_parallel(efficiency.ranks.size(), [&](size_t index) {
    std::map<uint32_t, uint64_t> by_site;
    for (const Call& call : trace.ranks[efficiency.ranks[index]].calls)
      if (!call.is(Call::folded) && selection.touches(efficiency.ranks[index], call)) ++by_site[call.site];
    return Calls(by_site.begin(), by_site.end());
  });
  std::map<Calls, std::multimap<Time, int>> alike;
  for (size_t i = 0; i < calls.size(); ++i)
    alike[calls[i]].emplace(efficiency.useful[i], efficiency.ranks[i]);
  std::map<int, Object> groups;
  for (const auto& [sites, ranks] : alike) {
    uint64_t total = 0;
    for (const auto& [site, count] : sites) total += count;
    for (auto first = ranks.begin(); first != ranks.end();) {
      const auto end = ranks.upper_bound(first->first + efficiency.span / 10);
      std::vector<int> members;
      double useful = 0;
      for (; first != end; ++first) {
        members.push_back(first->second);
        useful += seconds(first->first);
      }
      std::ranges::sort(members);
      groups[members.front()]
          .add("ranks", members)
          .add("calls", total)
          .add("useful_s", useful / static_cast<double>(members.size()));
    }
  }
  std::vector<Object> list;
  list.reserve(groups.size());
  for (const auto& [rank, group] : groups) list.push_back(group);
  return Object().add_objects("groups", list).text();
}

std::string answer_source(const Query& query) {
  const OpenTrace& open = query.open();
  const auto file = query.arguments.integer("file", 0, std::ssize(open.files()) - 1);
  if (!file) throw Error("'file' is missing");
  const Selection selection = query.selection();
  LineCosts all;
  for (const LineCosts& rank : map_ranks(open.trace, selection, [&](int number, const Rank&) {
         return costs_in_file(open, static_cast<int>(*file), selection, number);
       })) {
    for (const auto& [line, cost] : rank) {
      LineCost& sum = all[line];
      sum = {sum.calls + cost.calls, sum.mpi + cost.mpi, sum.waited + cost.waited,
             sum.sampled + cost.sampled};
    }
  }
  Columns lines({"line", "calls", "mpi_s", "wait_s", "sampled_s"});
  for (const auto& [line, cost] : all)
    lines.add({line, cost.calls, seconds(cost.mpi), seconds(cost.waited), seconds(cost.sampled)});
  Object answer;
  answer.add("path", open.files()[*file].string()).add_object("lines", lines.object());
  try {
    answer.add("text", query.session.sources.read(open.files()[*file]));
  } catch (const Error& problem) {
    answer.add("text", Cell()).add("problem", problem.what());
  }
  return answer.text();
}

}  // namespace rankscope::server
