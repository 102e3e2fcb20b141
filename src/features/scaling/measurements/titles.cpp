#include "features/scaling/measurements/titles.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "features/scaling/measurements/measurements.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/table.hpp"

namespace rankscope::measurements {
namespace {

bool is_among(std::string_view title, std::string_view words) {
  return std::ranges::count(split(words, ' '), csv::letters_of(title)) > 0;
}

bool is_parameter_title(std::string_view title) {
  std::string name = csv::letters_of(title);
  for (const std::string_view prefix : {"numberof", "num"})
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  return scaling::names_rank_count(name) ||
         is_among(name, "n nodes nnodes threads nthreads cores cpus gpus workers size problemsize");
}

Title title_of(std::string_view cell) {
  if (const auto number = number_in<double>(cell)) return {"p", Role::at, {}, *number};
  if (const size_t equals = cell.find('='); equals != std::string_view::npos)
    if (const auto number = number_in<double>(trimmed(cell.substr(equals + 1))))
      return {valid_utf8(trimmed(cell.substr(0, equals))), Role::at, {}, *number};
  if (const size_t mark = cell.find_last_of("([_"); mark != std::string_view::npos && mark > 0)
    if (const auto unit = csv::unit_named(csv::letters_of(cell.substr(mark + 1))))
      return {valid_utf8(trimmed(cell.substr(0, mark))), Role::unknown, unit};
  Title title{valid_utf8(cell), Role::unknown, csv::unit_named(lower_case(cell))};
  if (is_parameter_title(cell)) title.role = Role::parameter;
  if (is_among(cell, "region quantity callpath kernel function phase name metric site"))
    title.role = Role::label;
  if (cell.empty() || is_among(cell,
                               "rep repeat repetition run trial id index seed date host hostname job jobid "
                               "note notes comment comments"))
    title.role = Role::ignored;
  return title;
}

bool is_measured(const Title& title) {
  return title.unit || is_among(title.name, "time runtime walltime elapsed duration value total");
}

/// The first column that is neither a label nor ignored, if a measured one follows it.
Title* likely_parameter(std::vector<Title>& columns) {
  const auto first = std::ranges::find(columns, Role::unknown, &Title::role);
  const bool fits =
      first != columns.end() && !is_measured(*first) && std::any_of(first, columns.end(), is_measured);
  return fits ? &*first : nullptr;
}

}  // namespace

std::optional<Titles> titles_in(std::string_view line) {
  constexpr size_t most_columns = 1000;
  for (const char separator : {',', ';', '\t', '|'}) {
    Titles titles{separator};
    csv::split_row(line, separator, titles.cells);
    while (!titles.cells.empty() && titles.cells.back().empty()) titles.cells.pop_back();
    if (titles.cells.size() < 2 || titles.cells.size() > most_columns) continue;
    std::ranges::transform(titles.cells, std::back_inserter(titles.columns), title_of);
    const auto count = [&](Role role) { return std::ranges::count(titles.columns, role, &Title::role); };
    if (std::ranges::any_of(titles.columns, [](const Title& title) {
          return is_among(title.name, "state entity eventtype event timestamp element rank process thread");
        }))
      return std::nullopt;
    if (count(Role::at) > 0) {
      if (count(Role::at) > 1 && titles.columns[0].role == Role::label && count(Role::unknown) == 0)
        return titles;
      continue;
    }
    const auto of_events = csv::header_in(line);
    if (of_events && (of_events->is_whole() || count(Role::parameter) == 0)) return std::nullopt;
    if (Title* title = count(Role::parameter) == 0 ? likely_parameter(titles.columns) : nullptr)
      title->role = Role::parameter;
    if (count(Role::parameter) > 0 && count(Role::unknown) > 0) return titles;
  }
  return std::nullopt;
}

}  // namespace rankscope::measurements
