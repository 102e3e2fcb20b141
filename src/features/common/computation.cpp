#include "features/common/computation.hpp"

#include <numeric>

#include "features/common/describe.hpp"

namespace rankscope {

Table computation_table(const Trace& trace, const std::vector<Time>& by_frame) {
  const Time total = std::reduce(by_frame.begin(), by_frame.end());
  Table table{"computation",
              "Sampled computation by function, with its hottest line",
              {{"function", Unit::function},
               {"site", Unit::site, 1},
               {"caller", Unit::function, Field::never_in_text},
               {"seconds", Unit::seconds},
               {"share", Unit::share}}};
  table.when_empty = "";
  for (const auto& [name, line, time] : sampled_functions(trace, by_frame)) {
    const Location& location = trace.locations[line];
    table.rows.push_back(
        {name, site_cell(location), caller_cell(location), seconds(time), seconds(time) / seconds(total)});
  }
  return table;
}

}  // namespace rankscope
