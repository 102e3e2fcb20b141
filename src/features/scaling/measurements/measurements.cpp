#include "features/scaling/measurements/measurements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/common/table_options.hpp"
#include "interchange/table/reader.hpp"

namespace rankscope::scaling {

bool names_rank_count(std::string_view name) {
  constexpr std::array names = {"p",         "np",         "ranks", "nranks", "procs",   "nprocs",
                                "processes", "processors", "tasks", "ntasks", "mpiranks"};
  return std::ranges::find(names, lower_case(name)) != names.end();
}

bool names_processor_count(std::string_view name) {
  std::string word = table::letters_of(name);
  for (const std::string_view prefix : {"numberof", "noof", "num"})
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  return names_rank_count(word) ||
         table::is_among(word, "nodes nnodes threads nthreads cores cpus ncpus gpus workers");
}

void Measurements::add(const std::string& place, const std::string& region, const std::string& metric,
                       std::vector<double> setting, double value) {
  constexpr size_t most_headings = 256;
  const auto metrics = headings.begin() + std::ssize(setting);
  const size_t column =
      std::ranges::find(metrics, headings.end(), metric, &Heading::title) - headings.begin();
  if (column >= most_headings) throw Error("{}: more than {} parameters and metrics", place, most_headings);
  if (column == headings.size()) headings.push_back({metric});
  setting.resize(column, NAN);
  setting.push_back(value);
  entries.push_back({region, false, std::move(setting)});
}

void Measurements::finish() {
  std::set<std::string> callers;
  for (const Entry& entry : entries)
    if (const size_t arrow = entry.label.rfind("->"); arrow != std::string::npos)
      callers.insert(entry.label.substr(0, arrow));
  for (Entry& entry : entries) {
    entry.numbers.resize(headings.size(), NAN);
    entry.holds_others |= callers.contains(entry.label);
  }
}

Measurements read_measurements(const Path& path, const Arguments& arguments) {
  if (!extrap_input().recognise(path).empty()) return read_extrap(path);
  if (!extrap_json_input().recognise(path).empty()) return read_extrap_json(path);
  const table::Choices choices = table_choices(arguments);
  const auto header = table::find_header(path, std::array{measurement_table_input().layout}, choices);
  if (!header) throw Error("{}: no header names a parameter and a quantity", path.string());
  table::Reader reader(path, *header, choices);
  return read_measurement_table(reader);
}

Trace refuse_as_run(const Path& path) {
  throw Error("{}: holds measurements, not a run; use 'rankscope scaling {}'", path.string(),
              shell_word(path.string()));
}

}  // namespace rankscope::scaling
