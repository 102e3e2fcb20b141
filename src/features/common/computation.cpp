#include "features/common/computation.hpp"

#include <algorithm>
#include <map>

#include "features/common/describe.hpp"

namespace rankscope {

Table computation_table(const Trace& trace, const std::vector<Time>& by_frame) {
  struct Sum {
    Time time = 0;
    std::map<uint32_t, Time> lines;
  };
  std::map<std::string, Sum> by_name;
  Time total = 0;
  for (size_t frame = 0; frame < by_frame.size(); ++frame) {
    if (by_frame[frame] == 0) continue;
    const LocationId line = trace.frames[frame].location;
    Sum& sum = by_name[function_around(trace.locations[line])];
    sum.time += by_frame[frame];
    sum.lines[line] += by_frame[frame];
    total += by_frame[frame];
  }
  std::vector<std::pair<std::string, Sum>> sorted(by_name.begin(), by_name.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.time; });
  Table table{"computation",
              "Sampled computation by function, with its hottest line",
              {{"function", Unit::function},
               {"site", Unit::site, 1},
               {"caller", Unit::function, Field::never_in_text},
               {"seconds", Unit::seconds},
               {"share", Unit::share}}};
  table.when_empty = "";
  for (const auto& [name, sum] : sorted) {
    const auto hottest =
        std::ranges::max_element(sum.lines, {}, [](const auto& line) { return line.second; });
    const Location& location = trace.locations[hottest->first];
    table.rows.push_back({name, site_cell(location), caller_cell(location), seconds(sum.time),
                          seconds(sum.time) / seconds(total)});
  }
  return table;
}

}  // namespace rankscope
