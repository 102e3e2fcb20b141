// How the runs were made, where that differs.
#include <fmt/core.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "features/diff/comparison.hpp"

namespace rankscope {
namespace {

using Values = std::set<std::string>;

std::string joined(const Values& values) {
  std::string text;
  for (const std::string& value : values) text += (text.empty() ? "" : "; ") + value;
  return text;
}

/// Every value that each setting has in those runs.
std::map<std::string, Values> settings_of(std::span<const Run> runs) {
  std::map<std::string, Values> settings;
  for (const Run& run : runs) {
    for (const auto& [name, value] : run.trace.properties)
      if (name != "started" && name != "recorder_cost_ns" && !value.empty()) settings[name].insert(value);
    std::map<std::vector<int>, std::vector<int>> ranks_by_cpus;
    for (const int number : run.selection.ranks()) {
      const Rank& rank = run.trace.ranks[number];
      if (!rank.host.empty()) settings["hosts"].insert(rank.host);
      if (!rank.cpus.empty()) ranks_by_cpus[rank.cpus].push_back(number);
    }
    for (const auto& [cpus, ranks] : ranks_by_cpus)
      settings["binding"].insert(fmt::format(
          "{} on CPU {}", ranks_by_cpus.size() == 1 ? "all" : show_ranges(ranks), show_ranges(cpus)));
  }
  return settings;
}

}  // namespace

Table changed_settings(const Comparison& comparison) {
  const std::span runs(comparison.runs);
  std::map<std::string, std::pair<Values, Values>> both;
  for (const auto& [name, values] : settings_of(runs.first(comparison.before))) both[name].first = values;
  for (const auto& [name, values] : settings_of(runs.subspan(comparison.before))) both[name].second = values;
  Table table{.name = "settings",
              .title = "Settings that differ",
              .fields = {{"setting"}, {"before"}, {"after"}},
              .when_empty = ""};
  for (const auto& [name, values] : both)
    if (values.first != values.second)
      table.rows.push_back({name, text_or_null(joined(values.first)), text_or_null(joined(values.second))});
  return table;
}

}  // namespace rankscope
