#include "base/quantity.hpp"

#include <charconv>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time_units.hpp"

namespace rankscope {
namespace {

std::optional<int64_t> whole_number(std::string_view text) {
  text = trimmed(text);
  int64_t value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace

Time parse_time(std::string_view text, std::string_view what) {
  text = trimmed(text);
  double value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string_view name = trimmed(text.substr(end - text.data()));
  const auto unit = nanoseconds_in(name.empty() ? "s" : name);
  if (problem != std::errc() || !unit || !(value >= 0 && value * *unit < 4e18))
    throw Error("{}: '{}' is not a time; write it like 1.5s, 20ms, 300us or 2min", what, text);
  return std::llround(value * *unit);
}

int64_t parse_integer(std::string_view text, std::string_view what, int64_t lowest, int64_t highest) {
  const auto value = whole_number(text);
  if (!value || *value < lowest || *value > highest)
    throw Error("{}: '{}' is not a whole number from {} to {}", what, text, lowest, highest);
  return *value;
}

std::vector<int> parse_ranks(std::string_view text, std::string_view what, size_t rank_count) {
  std::vector<bool> chosen(rank_count);
  for (const std::string_view range : split(text, ',')) {
    const auto ends = split(range, '-');
    const auto first = whole_number(ends.front());
    const auto last = whole_number(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last)
      throw Error("{}: '{}' is not a rank or a range of ranks; write them like 0-3,7", what, range);
    if (*last >= static_cast<int64_t>(rank_count))
      throw Error("{}: there is no rank {}; the last is {}", what, *last, rank_count - 1);
    std::fill(chosen.begin() + *first, chosen.begin() + *last + 1, true);
  }
  std::vector<int> ranks;
  for (size_t rank = 0; rank < rank_count; ++rank)
    if (chosen[rank]) ranks.push_back(static_cast<int>(rank));
  return ranks;
}

std::optional<double> number_between(std::string_view text, double lowest, double highest) {
  double value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool fits = problem == std::errc() && end == text.data() + text.size();
  return fits && value >= lowest && value <= highest ? std::optional(value) : std::nullopt;
}

}  // namespace rankscope
