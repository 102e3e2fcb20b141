#include "base/time_units.hpp"

#include <map>
#include <string>

#include "base/text.hpp"

namespace rankscope {

std::optional<double> nanoseconds_in(std::string_view unit) {
  static const auto units = [] {
    std::map<std::string_view, double, std::less<>> all;
    // The micro sign in Unicode, as a Greek letter, and as Windows saves it.
    for (const auto& [worth, names] : std::initializer_list<std::pair<double, std::string_view>>{
             {1e-3, "ps"},
             {1, "ns nsec nanosecond nanoseconds"},
             {1e3, "us \u00b5s \u03bcs \xb5s usec microsecond microseconds"},
             {1e6, "ms msec millisecond milliseconds"},
             {1e9, "s sec secs second seconds"},
             {60e9, "m min mins minute minutes"},
             {3600e9, "h hr hrs hour hours"},
             {86400e9, "d day days"}})
      for (const std::string_view name : split(names, ' ')) all[name] = worth;
    return all;
  }();
  const auto found = units.find(lower_case(unit));
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace rankscope
