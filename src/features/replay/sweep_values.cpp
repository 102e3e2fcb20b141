// The values that --sweep names. Whether they suit the key is for the machine to say.
#include <cctype>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/replay/units.hpp"
#include "features/replay/sweep.hpp"

namespace rankscope {
namespace {

SweptKind swept_kind(std::string_view text) {
  const std::string lower = lower_case(text);
  if (lower.starts_with('x')) return SweptKind::factor;
  if (lower.empty() || (std::isdigit(static_cast<unsigned char>(lower[0])) == 0 && lower[0] != '.'))
    return SweptKind::word;
  if (lower.ends_with("/s") || lower.ends_with("bps")) return SweptKind::rate;
  if (lower.ends_with('s')) return SweptKind::time;
  if (lower.ends_with('b')) return SweptKind::size;
  return lower.find_first_not_of("0123456789.e+-") == std::string::npos ? SweptKind::number : SweptKind::word;
}

SweptValue swept_value(std::string_view typed) {
  const std::string_view text = trimmed(typed);
  SweptValue value{std::string(text), swept_kind(text)};
  switch (value.kind) {
    case SweptKind::word:
      break;
    case SweptKind::number:
      value.number = std::strtod(value.text.c_str(), nullptr);
      break;
    case SweptKind::factor:
      value.number = simulation::parse_multiplier(text.substr(1), "--sweep", 0);
      break;
    case SweptKind::time:
      value.number = simulation::parse_cost(text, "--sweep") / 1e9;
      break;
    case SweptKind::rate:
      value.number = 1e9 / simulation::parse_bandwidth(text, "--sweep");
      break;
    case SweptKind::size:
      value.number = static_cast<double>(simulation::parse_message_size(text, "--sweep"));
  }
  return value;
}

/// To three digits, but for sizes, whose powers of two matter.
std::string swept_text(SweptKind kind, double exact) {
  const double number = std::stod(fmt::format("{:.3g}", exact));
  if (kind == SweptKind::size) return simulation::message_size_text(std::llround(exact));
  if (kind == SweptKind::time) return simulation::cost_text(number * 1e9);
  if (kind == SweptKind::rate) return simulation::bandwidth_text(1e9 / number);
  return fmt::format("{}{:g}", kind == SweptKind::factor ? "x" : "", number);
}

/// Evenly spaced on a log scale, or on a plain one from 0.
std::vector<SweptValue> values_in_range(std::string_view range, bool is_count) {
  constexpr int64_t usual_points = 9;
  const size_t colon = range.find(':', range.find(".."));
  const int64_t points =
      colon == std::string_view::npos
          ? usual_points
          : parse_integer(range.substr(colon + 1), "--sweep: the number of points", 2, 1000);
  range = range.substr(0, colon);
  const size_t dots = range.find("..");
  const SweptValue first = swept_value(range.substr(0, dots));
  const SweptValue last = swept_value(range.substr(dots + 2));
  if (!first.number || !last.number || (first.kind != last.kind && first.text != "0"))
    throw Error("--sweep: '{}' is not a range; write it like 1us..100us, 1GB/s..50GB/s or x0.5..x4", range);
  const auto [from, to] = std::pair(*first.number, *last.number);
  std::vector<SweptValue> values;
  for (int64_t point = 0; point < points; ++point) {
    const double share = static_cast<double>(point) / static_cast<double>(points - 1);
    const double value = from > 0 && to > 0 ? from * std::pow(to / from, share) : std::lerp(from, to, share);
    const std::string text = is_count && last.kind == SweptKind::number ? fmt::format("{:.0f}", value)
                                                                        : swept_text(last.kind, value);
    if (values.empty() || values.back().text != text) values.push_back(swept_value(text));
  }
  return values;
}

}  // namespace

Sweep parse_sweep(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw Error("--sweep: cannot read '{}'; write it like latency=1us..100us or cpu_speed=1,2,4", text);
  Sweep sweep{std::string(trimmed(std::string_view(text).substr(0, equals)))};
  std::ranges::replace(sweep.key, '-', '_');
  const bool is_count = sweep.key == "nodes" || sweep.key == "cores";
  for (const std::string_view item : split(std::string_view(text).substr(equals + 1), ',')) {
    if (item.find("..") == std::string_view::npos)
      sweep.values.push_back(swept_value(item));
    else
      std::ranges::move(values_in_range(item, is_count), std::back_inserter(sweep.values));
  }
  return sweep;
}

}  // namespace rankscope
