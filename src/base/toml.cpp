#include "base/toml.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope {
namespace {

/// The place after the string that opens at `at`.
size_t end_of_toml_string(std::string_view text, size_t at) {
  const char mark = text[at];
  const std::string closing(text.substr(at, 3) == std::string(3, mark) ? 3 : 1, mark);
  for (at += closing.size(); at < text.size() && !text.substr(at).starts_with(closing); ++at)
    if (mark == '"' && text[at] == '\\') ++at;
  return text.find_first_not_of(mark, at);
}

/// toml++ limits the nesting of values but not that of dotted keys, and walks both by recursion.
void refuse_deep_keys(const std::string& file, std::string_view text) {
  constexpr int most_parts = 16;
  int parts = 1;
  for (size_t at = 0; (at = text.find_first_of(".,=\n#\"'", at)) != std::string_view::npos;) {
    if (text[at] == '"' || text[at] == '\'') {
      at = end_of_toml_string(text, at);
      continue;
    }
    parts = text[at] == '.' ? parts + 1 : 1;
    if (parts > most_parts)
      throw Error("{}:{}: a key has more than {} parts, which is the limit", file,
                  std::ranges::count(text.substr(0, at), '\n') + 1, most_parts);
    at = text[at] == '#' ? text.find('\n', at) : at + 1;
  }
}

/// The parser's own words for these mistakes do not name them.
std::string advice_on_quotes(std::string_view text, size_t line_number) {
  const std::vector<std::string_view> lines = split(text, '\n');
  if (line_number == 0 || line_number > lines.size()) return "";
  const std::string_view line = lines[line_number - 1].substr(0, lines[line_number - 1].find('#'));
  for (const char* curly : {"“", "”", "‘", "’"})
    if (line.find(curly) != line.npos) return R"(; write straight quotes (") in place of the curly ones)";
  const size_t equals = line.find('=');
  const std::string_view value = equals != line.npos ? trimmed(line.substr(equals + 1)) : "";
  const bool is_number = value.find_first_not_of("0123456789.[], ") == value.npos;
  if (is_number || value.find_first_of("\"'") != value.npos) return "";
  if (value.starts_with('[')) return "; each text in a list needs quotes";
  return fmt::format(R"(; a text needs quotes: {:.80} = "{:.80}")", trimmed(line.substr(0, equals)), value);
}

}  // namespace

toml::table parse_toml(const std::string& file, std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw Error("{}:1: this file is in UTF-16; save it as UTF-8", file);
  refuse_deep_keys(file, text);
  try {
    return toml::parse(text, std::string_view(file));
  } catch (const toml::parse_error& error) {
    const size_t line = error.source().begin.line;
    throw Error("{}:{}: {}{}", file, line, error.description(), advice_on_quotes(text, line));
  }
}

}  // namespace rankscope
