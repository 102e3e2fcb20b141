// Numbers, ranks and untrusted names, as people read them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

/// Three significant digits and a unit: "4.10 ms".
std::string show_seconds(double seconds);
std::string show_bytes(double bytes);
/// "12,345".
std::string show_count(int64_t count);
/// 0.314 gives "31.4%".
std::string show_share(double share);
/// "1 message", "2 messages".
std::string show_count(int64_t count, std::string_view noun);

/// Sorted ranks as "0-3,7". Past `longest` characters the rest become ",...".
std::string show_ranges(std::span<const int> ranks, size_t longest = SIZE_MAX);
/// "rank 3", "ranks 0-3,7", or "2,048 ranks (0,2,4,...)".
std::string show_ranks(std::span<const int> ranks);

/// "a", "a and b", "a, b and c".
std::string show_list(const std::vector<std::string>& items, std::string_view conjunction = "and");

std::string capitalised(std::string text);
std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// Valid UTF-8, with U+FFFD for each byte that is not.
std::string valid_utf8(std::string_view text);
/// Valid UTF-8 with control characters escaped, so that it cannot steer a terminal.
std::string printable(std::string_view text);
/// Quoted for a POSIX shell, if it needs to be.
std::string shell_word(std::string_view text);

/// "; did you mean 'x'?" for the nearest choice, or "" if none is near.
std::string suggestion(std::string_view typed, const std::vector<std::string>& choices);

}  // namespace rankscope
