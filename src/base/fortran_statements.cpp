#include "base/fortran_statements.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rankscope {
namespace {

/// Without its comment. `quote` is that of a text which is open at its start, and then at its end.
std::string_view code_of_free_line(std::string_view line, char& quote) {
  for (size_t at = 0; at < line.size(); ++at) {
    if (quote == 0 && line[at] == '!') return trimmed(line.substr(0, at));
    if (line[at] == quote)
      quote = 0;
    else if (quote == 0 && (line[at] == '"' || line[at] == '\''))
      quote = line[at];
  }
  return trimmed(line);
}

bool continues_fixed_line(std::string_view line) {
  constexpr size_t column = 5;
  if (line.starts_with('\t')) return line.size() > 1 && line[1] >= '1' && line[1] <= '9';
  return line.size() > column && line.find_first_not_of(' ') == column && line[column] != '0' &&
         line[column] != '\t';
}

}  // namespace

std::vector<LineRange> continued_statements(const Path& file, std::string_view text) {
  constexpr std::array fixed_forms = {".f", ".for", ".ftn", ".f77", ".fpp"};
  constexpr std::array free_forms = {".f90", ".f95", ".f03", ".f08", ".f18"};
  const std::string extension = lower_case(file.extension().string());
  const bool is_fixed = std::ranges::count(fixed_forms, extension) > 0;
  if (!is_fixed && std::ranges::count(free_forms, extension) == 0) return {};
  std::vector<LineRange> statements;
  uint32_t number = 0, first = 0;
  bool goes_on = false;
  char quote = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const std::string_view bare = trimmed(line);
    if (bare.empty() || line.starts_with('#')) continue;
    if (is_fixed) goes_on = continues_fixed_line(line);
    if (is_fixed ? !goes_on && (bare[0] == '!' || line.find_first_of("cC*") == 0) : bare[0] == '!') continue;
    if (!goes_on || first == 0)
      std::tie(first, quote) = std::pair(number, 0);
    else if (!statements.empty() && statements.back().first == first)
      statements.back().last = number;
    else
      statements.push_back({first, number});
    goes_on = !is_fixed && code_of_free_line(line, quote).ends_with('&');
  }
  return statements;
}

LineRange whole_statements(const std::vector<LineRange>& continued, LineRange lines) {
  for (auto statement = std::ranges::lower_bound(continued, lines.first, {}, &LineRange::last);
       statement != continued.end() && statement->first <= lines.last; ++statement)
    lines = {std::min(lines.first, statement->first), std::max(lines.last, statement->last)};
  return lines;
}

}  // namespace rankscope
