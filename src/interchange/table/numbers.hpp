// Numbers in other tools' text.
#pragma once

#include <charconv>
#include <cmath>
#include <optional>

#include "base/quantity.hpp"

namespace rankscope {

/// Nothing unless the whole text is one number that fits.
template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number value{};
  const char* end = std::to_address(text.end());
  const auto result = std::from_chars(std::to_address(text.begin()), end, value);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

/// A decimal number of `unit`s. A double would lose the nanoseconds of a time since 1970; a long double keeps
/// them. The bound leaves room to add two times.
inline std::optional<Time> time_in(std::string_view text, Time unit) {
  constexpr Time largest = 3'000'000'000'000'000'000;
  if (const auto whole = number_in<Time>(text); whole && *whole >= 0 && *whole < largest / unit)
    return *whole * unit;
  const long double time = number_in<long double>(text).value_or(NAN) * static_cast<long double>(unit);
  return std::abs(time) < largest ? std::optional<Time>(std::llround(time)) : std::nullopt;
}

}  // namespace rankscope
