#include "features/states/tables/dates.hpp"

#include <algorithm>
#include <chrono>

#include "base/text.hpp"
#include "interchange/table/numbers.hpp"

namespace rankscope::state_table {
namespace {

constexpr Time clock_second = 1'000'000'000;

/// "10", "10:00", "1000" or "10:00:05.25".
std::optional<Time> time_of_clock(std::string_view text) {
  Time time = 0;
  for (const auto& [unit, most] : {std::pair(3600, 24U), std::pair(60, 59U)}) {
    const auto part = number_in<unsigned>(text.substr(0, 2));
    if (text.size() < 2 || !part || *part > most) return std::nullopt;
    time += clock_second * unit * *part;
    text.remove_prefix(2);
    if (text.empty()) return time;
    if (text[0] == ':') text.remove_prefix(1);
  }
  std::string digits(text);
  std::ranges::replace(digits, ',', '.');
  const auto rest = time_in(digits, clock_second);
  return rest && *rest >= 0 && *rest < 61 * clock_second ? std::optional(time + *rest) : std::nullopt;
}

}  // namespace

std::optional<Time> time_of_date(std::string_view text) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const int year = number_in<int>(text.substr(0, 4)).value_or(0);
  const auto date = std::chrono::year(year) / number_in<int>(text.substr(5, 2)).value_or(0) /
                    number_in<int>(text.substr(8, 2)).value_or(0);
  // Further from 1970, two times could not be added.
  if (!date.ok() || year < 1900 || year > 2100) return std::nullopt;
  const Time midnight = std::chrono::nanoseconds(std::chrono::sys_days(date).time_since_epoch()).count();
  if (text.size() == 10) return midnight;
  if (text[10] != 'T' && text[10] != ' ') return std::nullopt;
  text.remove_prefix(11);
  const std::string_view zone = text.substr(std::min(text.find_first_of("ZU+-"), text.size()));
  const auto clock = time_of_clock(trimmed(text.substr(0, text.size() - zone.size())));
  if (!clock) return std::nullopt;
  if (zone.empty() || zone == "Z" || zone == "UTC") return midnight + *clock;
  const auto offset = zone[0] == '+' || zone[0] == '-' ? time_of_clock(zone.substr(1)) : std::nullopt;
  if (!offset) return std::nullopt;
  return midnight + *clock + (zone[0] == '+' ? -*offset : *offset);
}

}  // namespace rankscope::state_table
