#include "features/common/selection_options.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/loops/phases.hpp"
#include "engine/replay/units.hpp"

namespace rankscope {

const std::vector<Option>& selection_options() {
  static const std::vector<Option> options = {
      {"ranks", "LIST", "Only these ranks, such as 0-3,7"},
      {"from", "TIME", "Only from this time after the first event, such as 1.5s"},
      {"to", "TIME", "Only up to this time"},
      {"phase", "NAME", "Only this phase or region, or some of its visits: solve/halo, iteration:10-20"},
      {"iteration", "LOOP",
       "The loop whose trips are the iterations: its number in profile, or a function or FILE:LINE that "
       "calls MPI in it"},
      {"function", "NAME", "Only calls of this function, or made in it"},
      {"site", "PLACE", "Only calls made in this file, or on this line, such as halo.c:88"},
      {"tag", "N", "Only messages with this tag, and their calls"},
      {"min-bytes", "N", "Only operations of at least this size, and their calls"},
      {"max-bytes", "N", "Only operations of at most this size, and their calls"},
      {"job", "N", "Which MPI job to read, if the trace holds several"},
  };
  return options;
}

std::optional<int64_t> size_option(const Arguments& arguments, const std::string& name) {
  const auto text = arguments.text(name);
  return text ? std::optional(simulation::parse_message_size(*text, "--" + name)) : std::nullopt;
}

Selection select(const Engine& engine, const Arguments& arguments) {
  const Trace& trace = engine.trace;
  Selection selection(trace);
  if (!engine.loop.empty()) engine.get<Iterations>();  // a wrong name is an error for every command
  if (const auto ranks = arguments.text("ranks"))
    selection.keep_ranks(parse_ranks(*ranks, "--ranks", trace.ranks.size()));
  const Interval window{arguments.time("from").value_or(0),
                        arguments.time("to").value_or(selection.window().end)};
  if (window.begin >= window.end)
    throw Error("--from ({}) must come before --to ({})", show_seconds(seconds(window.begin)),
                show_seconds(seconds(window.end)));
  selection.keep_window(window);
  if (const auto phase = arguments.text("phase")) selection.keep_intervals(phase_intervals(engine, *phase));
  return selection;
}

Selection select(const Engine& engine, const Command& command, const Arguments& arguments) {
  Selection selection = select(engine, arguments);
  if (!command.filters_calls) return selection;
  Filter filter{.tag = arguments.integer("tag", 0, INT32_MAX),
                .min_bytes = size_option(arguments, "min-bytes"),
                .max_bytes = size_option(arguments, "max-bytes")};
  for (const auto& [option, find] :
       {std::pair("function", &sites_of_function), std::pair("site", &sites_at)}) {
    const auto name = arguments.text(option);
    if (!name) continue;
    std::vector<bool> sites = find(engine.trace, *name);
    if (std::ranges::count(sites, true) == 0)
      throw Error(
          "--{}: the trace has no call for '{}'; the table sites of 'profile' lists the functions and lines",
          option, *name);
    for (size_t site = 0; site < filter.sites.size(); ++site) sites[site] = sites[site] && filter.sites[site];
    filter.sites = std::move(sites);
  }
  if (filter.is_set())
    selection.keep_calls(std::make_shared<const TraceFilter>(std::move(filter), engine.trace));
  return selection;
}

}  // namespace rankscope
