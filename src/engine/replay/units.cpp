#include "engine/replay/units.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time_units.hpp"

namespace rankscope::simulation {
namespace {

struct Dimension {
  const char* noun;
  const char* examples;
  std::vector<std::pair<std::string, double>> units;
};

struct NumberAndUnit {
  double number = NAN;
  std::string_view unit;
};

NumberAndUnit split_off_unit(std::string_view text) {
  text = trimmed(text);
  double number = NAN;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  return {number, trimmed(text.substr(end - text.data()))};
}

/// Zero and infinity need no unit.
double parse_with_unit(std::string_view text, std::string_view place, const Dimension& dimension) {
  const auto [number, unit] = split_off_unit(text);
  if (std::isnan(number))
    throw Error("{}: '{}' is not {}; write it like {}", place, text, dimension.noun, dimension.examples);
  if (number < 0) throw Error("{}: '{}' is negative, which {} cannot be", place, text, dimension.noun);
  if (unit.empty() && (number == 0 || std::isinf(number))) return std::abs(number);

  std::vector<std::string> names;
  for (const auto& [name, worth] : dimension.units) {
    if (lower_case(name) == lower_case(unit)) return std::abs(number) * worth;
    if (!name.empty()) names.push_back(name);
  }
  if (unit.empty()) throw Error("{}: '{}' needs a unit; write it like {}", place, text, dimension.examples);
  const std::string nearest = suggestion(unit, names);
  throw Error("{}: '{}' is not a unit of {}{}", place, unit, dimension.noun,
              nearest.empty() ? fmt::format("; write it like {}", dimension.examples) : nearest);
}

}  // namespace

double parse_cost(std::string_view text, std::string_view place) {
  Dimension time{"a time", R"("1.2 us" or "300 ns")"};
  // The usual units come first, as advice for a misspelt one.
  for (const std::string_view unit :
       std::array<std::string_view, 5>{"us", "ns", "ms", "s", split_off_unit(text).unit})
    if (const auto worth = nanoseconds_in(unit)) time.units.emplace_back(unit, *worth);
  const double cost = parse_with_unit(text, place, time);
  if (cost > 3600e9) throw Error("{}: '{}' is too long; the most is 3600 s", place, text);
  return cost;
}

double parse_bandwidth(std::string_view text, std::string_view place) {
  static const Dimension rate{"a bandwidth",
                              R"("12.5 GB/s", "100 Gbit/s" or "inf")",
                              {{"GB/s", 1e9},
                               {"MB/s", 1e6},
                               {"kB/s", 1e3},
                               {"TB/s", 1e12},
                               {"B/s", 1},
                               {"GiB/s", 0x1p30},
                               {"MiB/s", 0x1p20},
                               {"KiB/s", 0x1p10},
                               {"TiB/s", 0x1p40},
                               {"Gbit/s", 125e6},
                               {"Mbit/s", 125e3},
                               {"kbit/s", 125},
                               {"Tbit/s", 125e9},
                               {"bit/s", 0.125},
                               {"Gbps", 125e6},
                               {"Mbps", 125e3}}};
  // Where the case of the b contradicts the usual spelling, a guess could be wrong eightfold.
  const std::string_view unit = split_off_unit(text).unit;
  const std::string lower = lower_case(unit);
  const char doubtful = lower.ends_with("bps") ? 'B' : 'b';
  if ((lower.ends_with("bps") || lower.ends_with("b/s")) && unit[unit.size() - 3] == doubtful)
    throw Error("{0}: '{1}' may be bits or bytes; write '{2}bit/s' or '{2}B/s'", place, unit,
                unit.substr(0, unit.size() > 3 ? 1 : 0));
  const double bytes_a_second = parse_with_unit(text, place, rate);
  if (bytes_a_second < 1) throw Error("{}: '{}' is too slow; the least is 1 B/s", place, text);
  return 1e9 / bytes_a_second;
}

int64_t parse_message_size(std::string_view text, std::string_view place) {
  static const Dimension size{"a size",
                              R"("64 KiB" or "inf")",
                              {{"KiB", 0x1p10},
                               {"MiB", 0x1p20},
                               {"GiB", 0x1p30},
                               {"kB", 1e3},
                               {"MB", 1e6},
                               {"GB", 1e9},
                               {"B", 1},
                               {"", 1}}};
  const double bytes = parse_with_unit(text, place, size);
  return bytes >= 0x1p63 ? INT64_MAX : std::llround(bytes);
}

double parse_multiplier(std::string_view text, std::string_view place, double lowest) {
  const auto [number, unit] = split_off_unit(text);
  if (!unit.empty() || std::isnan(number) || number < lowest || number > 1e6)
    throw Error("{}: '{}' is not a number from {:g} to a million", place, text, lowest);
  return number;
}

std::string cost_text(double nanoseconds) {
  if (nanoseconds >= 1e6) return fmt::format("{:.6g} ms", nanoseconds / 1e6);
  if (nanoseconds >= 1e3) return fmt::format("{:.6g} us", nanoseconds / 1e3);
  return fmt::format("{:.6g} ns", nanoseconds);
}

std::string bandwidth_text(double per_byte) {
  if (per_byte <= 0) return "inf";
  return per_byte <= 1 ? fmt::format("{:.6g} GB/s", 1 / per_byte)
                       : fmt::format("{:.6g} MB/s", 1e3 / per_byte);
}

std::string message_size_text(int64_t bytes) {
  if (bytes == INT64_MAX) return "inf";
  if (bytes > 0 && bytes % (1 << 20) == 0) return fmt::format("{} MiB", bytes >> 20);
  if (bytes > 0 && bytes % (1 << 10) == 0) return fmt::format("{} KiB", bytes >> 10);
  return fmt::format("{} B", bytes);
}

}  // namespace rankscope::simulation
