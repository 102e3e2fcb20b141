// What the viewer needs to know of a trace before anything else.
#include <algorithm>

#include "engine/loops/phases.hpp"
#include "features/common/describe.hpp"
#include "features/common/route.hpp"
#include "features/info/feature.hpp"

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
        .add("file", open.files.of_location[open.trace.sites[id].location])
        .add("line", location.line);
  }
  return sites;
}

}  // namespace

std::string answer_trace(const Query& query) {
  const OpenTrace& open = query.open();
  const Trace& trace = open.trace;
  std::vector<Cell> names;
  std::vector<Cell> files;
  std::vector<Cell> kinds;
  std::vector<Object> metrics;
  std::ranges::transform(query.traces, std::back_inserter(names), &OpenTrace::name);
  std::ranges::transform(open.files.paths, std::back_inserter(files), &Path::native);
  kinds.reserve(wait_kind_count);
  for (size_t kind = 0; kind < wait_kind_count; ++kind)
    kinds.emplace_back(name_of(static_cast<WaitKind>(kind)));
  for (const Metric& metric : trace.metrics)
    metrics.emplace_back()
        .add("name", metric.name)
        .add("unit", metric.unit)
        .add("accumulates", metric.accumulates);
  Object answer;
  answer.add("name", open.name)
      .add_list("traces", names)
      .add("duration_s", seconds(trace.duration))
      .add("complete", trace.complete)
      .add("has_calls",
           std::ranges::any_of(trace.ranks, [](const Rank& rank) { return !rank.calls.empty(); }));
  for (const TraceFlag& flag : of_all_features(&Feature::flags)) answer.add(flag.name, flag.is_set(trace));
  return answer.add_list("warnings", cells_of(trace.warnings))
      .add_objects("ranks", describe_ranks(trace))
      .add_list("phases", cells_of(phase_names(open.engine)))
      .add_objects("metrics", metrics)
      .add_list("files", files)
      .add("communicators", trace.communicators.size())
      .add_list("categories", cells_of(category_names))
      .add_list("wait_kinds", kinds)
      .add_objects("sites", describe_sites(open))
      .text();
}

}  // namespace rankscope::server
