#include "features/common/route.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/common/selection_options.hpp"

namespace rankscope::server {

const OpenTrace& Query::open() const {
  return traces[arguments.integer("trace", 0, std::ssize(traces) - 1).value_or(0)];
}

Selection Query::selection() const { return select(open().engine, arguments); }

Interval Query::window(const Selection& selection) const {
  const Interval window = selection.window();
  return {window.begin, arguments.has("to") ? window.end : std::max(window.begin, trace().duration) + 1};
}

Selection Query::filtered(Selection selection, const std::string& prefix) const {
  if (Filter wanted = filter(prefix); wanted.is_set())
    selection.keep_calls(std::make_shared<const TraceFilter>(std::move(wanted), trace()));
  return selection;
}

Filter Query::filter(const std::string& prefix) const {
  Filter filter{.communicator = arguments.integer(prefix + "communicator", 0, INT32_MAX),
                .tag = arguments.integer(prefix + "tag", 0, INT32_MAX),
                .min_bytes = size_option(arguments, prefix + "min_bytes"),
                .max_bytes = size_option(arguments, prefix + "max_bytes"),
                .min_duration = arguments.time(prefix + "min_duration"),
                .max_duration = arguments.time(prefix + "max_duration")};
  const std::string function = lower_case(arguments.text(prefix + "function").value_or(""));
  const auto file = arguments.integer(prefix + "file", 0, INT32_MAX);
  const auto line = arguments.integer(prefix + "line", 0, INT32_MAX);
  if (function.empty() && !file && !line) return filter;
  const OpenTrace& viewed = open();
  for (const Site& site : viewed.trace.sites)
    filter.sites.push_back(lower_case(viewed.trace.functions[site.function].name).find(function) !=
                               std::string::npos &&
                           (!file || viewed.files.of_location[site.location] == *file) &&
                           (!line || viewed.trace.locations[site.location].line == *line));
  return filter;
}

size_t Query::count(const char* name, int64_t usual, int64_t most) const {
  return std::min(arguments.integer(name, 1, INT32_MAX).value_or(usual), most);
}

int Query::file() const {
  const auto file = arguments.integer("file", 0, std::ssize(open().files.paths) - 1);
  if (!file) throw Error("'file' is missing");
  return static_cast<int>(*file);
}

}  // namespace rankscope::server
