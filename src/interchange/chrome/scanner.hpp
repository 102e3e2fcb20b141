// The tokens of JSON text in memory, read as profilers write it: with stray bytes, control characters and
// bare backslashes in strings, and with decimal commas and words such as `inf` for numbers. Nothing is
// copied, unless a string has escapes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>

namespace rankscope::chrome {

constexpr size_t deepest_json = 256;

class Scanner {
 public:
  /// So many zeros must follow the text.
  static constexpr size_t padding = 8;

  /// What the last texts pointed to is then gone.
  void start(const char* from, const char* until) {
    at = from;
    end = until;
    was_mended = is_too_deep = false;
    if (!decoded_.empty()) decoded_.clear();
  }

  /// The next character that is no space; 0 at the end.
  char peek() {
    while (static_cast<unsigned char>(*at - 1) < ' ') ++at;
    return *at;
  }
  bool take(char wanted) {
    if (peek() != wanted) return false;
    ++at;
    return true;
  }

  // These give false, and stay where they failed, if the text is something else.

  [[gnu::always_inline]] bool string(std::string_view& text) {
    if (!take('"')) return false;
    const char* first = at;
    pass_plain_letters();
    if (*at != '"') [[unlikely]]
      return odd_string(first, text);
    text = {first, at++};
    return true;
  }

  /// A member's value. Numbers, lists and objects keep their text; null and false have none.
  bool value(std::string_view& text, size_t depth) {
    const char first = peek();
    if (first == '"') return string(text);
    if (first == '[' || first == '{') return nested(text, depth);
    const char* begin = at;
    // In an object a comma comes before a name, so one before a digit is a decimal comma.
    do {
      was_mended |= *at == ',';
      at += *at == ',' ? 1 : 0;
      while (is_in_word[static_cast<unsigned char>(*at)]) ++at;
    } while (*at == ',' && is_digit(at[1]) && is_digit(at[-1]));
    text = {begin, at};
    if (!is_digit(first)) return word(text);
    // Some tools write every number with a point, ids and sizes too.
    if (text.ends_with(".0")) text.remove_suffix(2);
    return true;
  }

  /// Calls `member(name)`, which must read the value, for each member of an object.
  template <class Member>
  bool object(const Member& member) {
    if (!take('{')) return false;
    do {
      if (peek() == '}') break;
      std::string_view name;
      if (!string(name) || !take(':') || !member(name)) return false;
    } while (take(','));
    return take('}');
  }

  const char* at = nullptr;
  const char* end = nullptr;
  bool was_mended = false;  ///< something was read that JSON does not allow
  bool is_too_deep = false;

 private:
  static constexpr std::array<bool, 256> is_in_word = [] {
    std::array<bool, 256> table{};
    for (size_t code = '!'; code < table.size(); ++code)
      table[code] = std::string_view("\",:[]{}").find(static_cast<char>(code)) == std::string_view::npos;
    return table;
  }();
  static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

  /// Eight at a time, up to a quote, a backslash, a control character or a byte that is not ASCII.
  void pass_plain_letters() {
    static_assert(std::endian::native == std::endian::little);
    constexpr uint64_t ones = 0x0101010101010101;
    for (uint64_t word = 0;; at += sizeof word) {
      std::memcpy(&word, at, sizeof word);
      const uint64_t odd =
          (word | (word - ' ' * ones) | ((word ^ '"' * ones) - ones) | ((word ^ '\\' * ones) - ones)) &
          0x80 * ones;
      if (odd == 0) continue;
      at += std::countr_zero(odd) / 8;
      return;
    }
  }

  bool odd_string(const char* first, std::string_view& text);
  void add_escape(std::string& text);
  bool word(std::string_view& text);
  bool nested(std::string_view& text, size_t depth);

  std::deque<std::string> decoded_;
};

}  // namespace rankscope::chrome
