#include "features/common/route.hpp"

#include "app/commands/commands.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace rankscope::server {

OpenTrace::OpenTrace(std::string name, Trace opened)
    : name(std::move(name)), trace(std::move(opened)), scene(trace), tiles(scene) {
  const auto directory =
      std::ranges::find(trace.properties, "directory", &std::pair<std::string, std::string>::first);
  std::map<Path, int> numbers;
  for (const Location& location : trace.locations) {
    const Path base = location.directory.empty() && directory != trace.properties.end() ? directory->second
                                                                                        : location.directory;
    const Path path = (base / location.file).lexically_normal();
    file_of_location_.push_back(
        location.file.empty() ? -1 : numbers.try_emplace(path, files_.size()).first->second);
    if (numbers.size() > files_.size()) files_.push_back(path);
  }
  last_completions_ = map_in_parallel(trace.ranks.size(), [&](size_t number) {
    const Ops& ops = trace.ranks[number].ops;
    std::vector<uint32_t> last((ops.size() + ops_per_block - 1) / ops_per_block);
    for (size_t id = 0; id < ops.size(); ++id)
      if (ops[id].done.exists())
        last[id / ops_per_block] = std::max<uint32_t>(last[id / ops_per_block], ops[id].done);
    return last;
  });
}

const std::vector<OpenTrace::Step>& OpenTrace::critical_path() const {
  std::call_once(path_found_, [&] {
    const Timelines activities(trace);
    for (const PathStep& step : find_critical_path(activities)) {
      const Timeline& timeline = activities.timelines[step.timeline];
      path_.push_back({{timeline.rank, static_cast<int>(timeline.thread)}, step.interval});
    }
  });
  return path_;
}

const OpenTrace& Query::open() const {
  return session.traces[arguments.integer("trace", 0, std::ssize(session.traces) - 1).value_or(0)];
}

Selection Query::selection() const { return select(trace(), arguments); }

Interval Query::window(const Selection& selection) const {
  const Interval window = selection.window();
  return {window.begin, arguments.has("to") ? window.end : std::max(window.begin, trace().duration) + 1};
}

Filter Query::filter() const {
  Filter filter{.communicator = arguments.integer("communicator", 0, INT32_MAX),
                .tag = arguments.integer("tag", 0, INT32_MAX),
                .min_bytes = arguments.integer("min_bytes", 0, INT64_MAX),
                .max_bytes = arguments.integer("max_bytes", 0, INT64_MAX),
                .min_duration = arguments.time("min_duration"),
                .max_duration = arguments.time("max_duration")};
  const std::string function = lower_case(arguments.text("function").value_or(""));
  const auto file = arguments.integer("file", 0, INT32_MAX);
  const auto line = arguments.integer("line", 0, INT32_MAX);
  if (function.empty() && !file && !line) return filter;
  const OpenTrace& viewed = open();
  for (const Site& site : viewed.trace.sites)
    filter.sites.push_back(lower_case(viewed.trace.functions[site.function].name).find(function) !=
                               std::string::npos &&
                           (!file || viewed.file_of(site.location) == *file) &&
                           (!line || viewed.trace.locations[site.location].line == *line));
  return filter;
}

size_t Query::count(const char* name, int64_t usual, int64_t most) const {
  return std::min(arguments.integer(name, 1, INT32_MAX).value_or(usual), most);
}

}  // namespace rankscope::server
