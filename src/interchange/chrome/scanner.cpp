#include "interchange/chrome/scanner.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace rankscope::chrome {

bool Scanner::odd_string(const char* first, std::string_view& text) {
  std::string whole(first, at);
  while (*at != '"') {
    if (at >= end) return false;
    if (*at == '\\') {
      add_escape(whole);
    } else {
      was_mended |= static_cast<unsigned char>(*at) < ' ';
      whole += *at++;
    }
    first = at;
    pass_plain_letters();
    whole.append(first, at);
  }
  ++at;
  text = decoded_.emplace_back(valid_utf8(whole));
  was_mended |= text != whole;
  return true;
}

void Scanner::add_escape(std::string& text) {
  constexpr std::string_view written = "\"\\/bfnrt", meant = "\"\\/\b\f\n\r\t";
  if (const size_t known = written.find(at[1]); known != std::string_view::npos) {
    text += meant[known];
    at += 2;
    return;
  }
  // One code unit, or a pair of surrogates.
  for (const ptrdiff_t length : {6, 12}) {
    if (at[1] != 'u' || end - at < length) break;
    const auto letter = nlohmann::json::parse('"' + std::string(at, at + length) + '"', nullptr, false);
    if (!letter.is_string()) continue;
    text += letter.get_ref<const std::string&>();
    at += length;
    return;
  }
  was_mended = true;
  text += *at++;
}

bool Scanner::word(std::string_view& text) {
  if (text.empty()) return false;
  if (text == "null" || text == "false")
    text = {};
  else if (text.ends_with(".0"))
    text.remove_suffix(2);
  else
    was_mended |= text != "true" && !(text.size() > 1 && text[0] == '-' && is_digit(text[1]));
  return true;
}

bool Scanner::nested(std::string_view& text, size_t depth) {
  const char* first = at;
  std::string_view inner;
  const size_t outer = depth;
  do {
    const char next = peek();
    if (next == '"') {
      // Only this check finds a bare quote, which would else turn all that follows inside out.
      if (!string(inner) || std::string_view(",:]}").find(peek()) == std::string_view::npos) return false;
      continue;
    }
    depth += next == '[' || next == '{' ? 1 : 0;
    depth -= next == ']' || next == '}' ? 1 : 0;
    is_too_deep = depth > deepest_json;
    if (next == 0 || is_too_deep) return false;
    ++at;
  } while (depth > outer);
  text = {first, at};
  return true;
}

}  // namespace rankscope::chrome
