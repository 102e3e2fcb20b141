// Times, shares and lists of ranks, as people type them. `what` names the option in an error.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace rankscope {

/// Nanoseconds, as a moment since the first event or as a duration.
using Time = int64_t;

constexpr double seconds(Time time) { return static_cast<double>(time) / 1e9; }

/// "1.5s", "20 ms", "2min"; a bare number is seconds.
Time parse_time(std::string_view text, std::string_view what);

int64_t parse_integer(std::string_view text, std::string_view what, int64_t lowest, int64_t highest);

/// "0-3,7", within 0 to `rank_count` - 1. Sorted, each once.
std::vector<int> parse_ranks(std::string_view text, std::string_view what, size_t rank_count);

/// Nothing unless all of `text` is a number from `lowest` to `highest`.
std::optional<double> number_between(std::string_view text, double lowest, double highest);

}  // namespace rankscope
