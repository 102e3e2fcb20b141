// What the viewer needs to know of a trace before anything else.
#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "engine/loops/phases.hpp"
#include "engine/replay/units.hpp"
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
    const Function& function = open.trace.function_of(id);
    const bool is_work = function.construct == Construct::share || function.construct == Construct::task;
    sites.emplace_back()
        .add("function", function.name)
        .add("label", short_function(is_work && !location.caller.empty() ? location.caller : function.name))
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
  std::vector<Object> unseen;
  for (const Unseen& one : trace.unseen)
    unseen.emplace_back().add("kind", one.kind).add("ranks", one.ranks).add("detail", one.detail);
  Object answer;
  answer.add("name", open.name)
      .add_list("traces", names)
      .add("duration_s", seconds(trace.duration))
      .add("complete", trace.complete)
      .add("has_streams", trace.has_streams())
      .add("has_calls",
           std::ranges::any_of(trace.ranks, [](const Rank& rank) { return !rank.calls.empty(); }));
  for (const TraceFlag& flag : of_all_features(&Feature::flags)) answer.add(flag.name, flag.is_set(trace));
  return answer.add_list("warnings", cells_of(trace.warnings))
      .add_objects("unseen", unseen)
      .add("sample_period_s", seconds(trace.sample_period))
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

std::string answer_value(const Query& query) {
  const auto kind = query.arguments.choice("kind", {"time", "size", "number", "ranks"});
  const std::string text = query.arguments.text("text").value_or("");
  const std::string what = query.arguments.text("what").value_or("text");
  Object answer;
  const auto read = [&](const Cell& value, const std::string& shown) {
    answer.add("value", value).add("shown", shown);
  };
  try {
    if (kind == "time") {
      const double time = seconds(parse_time(text, what));
      read(time, show_seconds(time));
    } else if (kind == "size") {
      const int64_t bytes = simulation::parse_message_size(text, what);
      read(bytes, show_bytes(static_cast<double>(bytes)));
    } else if (kind == "ranks") {
      read(Cell(), show_ranges(parse_ranks(text, what, query.trace().ranks.size())));
    } else {
      const int64_t number = parse_integer(text, what, 0, INT32_MAX);
      read(number, show_count(number));
    }
  } catch (const Error& problem) {
    answer.add("problem", problem.what());
  }
  return answer.text();
}

}  // namespace rankscope::server
