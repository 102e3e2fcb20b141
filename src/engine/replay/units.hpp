// A machine's times, bandwidths and sizes as text with units. `place` opens an error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rankscope::simulation {

/// "1.2 us", in nanoseconds.
double parse_cost(std::string_view text, std::string_view place);
/// "12.5 GB/s", "100 Gbit/s" or "inf", as the nanoseconds of one byte.
double parse_bandwidth(std::string_view text, std::string_view place);
/// "64 KiB", "4096" or "inf", which is INT64_MAX.
int64_t parse_message_size(std::string_view text, std::string_view place);
/// A plain number from `lowest` to a million.
double parse_multiplier(std::string_view text, std::string_view place, double lowest);

/// Sizes are exact, and the others have six digits.
std::string cost_text(double nanoseconds);
std::string bandwidth_text(double per_byte);
std::string message_size_text(int64_t bytes);

}  // namespace rankscope::simulation
