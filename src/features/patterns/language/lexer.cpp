#include "features/patterns/language/lexer.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope::patterns {
namespace {

constexpr int most_nesting = 64;
constexpr size_t longest_word = 200;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_word(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
bool continues_character(char c) { return (static_cast<uint8_t>(c) & 0xC0) == 0x80; }

size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

std::string shown(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  return printable(spaced);
}

/// These read one token at `at`, and move past it.
Token read_word(const Source& source, uint32_t& at) {
  Token token{Token::Kind::word, at};
  while (at < source.text.size() && is_in_word(source.text[at])) ++at;
  if (at - token.at > longest_word)
    source.fail(token.at, fmt::format("a word may have at most {} characters", longest_word));
  token.text = lower_case(std::string_view(source.text).substr(token.at, at - token.at));
  if (!is_digit(token.text[0])) return token;

  token.kind = Token::Kind::number;
  const bool is_hex = token.text.starts_with("0x");
  const char* end = token.text.data() + token.text.size();
  const auto read =
      std::from_chars(token.text.data() + (is_hex ? 2 : 0), end, token.number, is_hex ? 16 : 10);
  if (read.ec == std::errc::result_out_of_range) source.fail(token.at, "this number does not fit in 64 bits");
  if (read.ec != std::errc() || read.ptr != end)
    source.fail(token.at, fmt::format("'{}' is not a number", token.text));
  return token;
}

Token read_text(const Source& source, uint32_t& at) {
  const size_t end = source.text.find_first_of("\"\r\n", at + 1);
  if (end == std::string::npos || source.text[end] != '"') source.fail(at, "this text has no closing '\"'");
  if (end - at - 1 > longest_word)
    source.fail(at, fmt::format("a text may have at most {} bytes", longest_word));
  Token token{Token::Kind::text, at, shown(std::string_view(source.text).substr(at + 1, end - at - 1))};
  at = end + 1;
  return token;
}

Token read_symbol(const Source& source, uint32_t& at) {
  const std::string_view rest = std::string_view(source.text).substr(at);
  if (rest.starts_with("&&")) source.fail(at, "unknown operator '&&'; did you mean 'and'?");
  if (rest.starts_with("||")) source.fail(at, "unknown operator '||'; did you mean 'or'?");
  if (rest.starts_with("//")) source.fail(at, "unknown operator '//'; a comment begins with '#'");
  for (const std::string_view symbol :
       {"..", "==", "!=", "<=", ">=", "<<", ">>", "{", "}", "(", ")", ",", ";",
        "=",  "<",  ">",  "|",  "^",  "&",  "+",  "-", "*", "/", "%", "~"}) {
    if (!rest.starts_with(symbol)) continue;
    Token token{Token::Kind::symbol, at, std::string(symbol)};
    at += symbol.size();
    return token;
  }
  if (rest[0] == '!') source.fail(at, "unknown operator '!'; did you mean 'not'?");
  size_t length = 1;
  while (length < std::min<size_t>(4, rest.size()) && continues_character(rest[length])) ++length;
  source.fail(at, fmt::format("unexpected character '{}'", printable(rest.substr(0, length))));
}

std::vector<Token> read_tokens(const Source& source) {
  std::vector<Token> tokens;
  const std::string& text = source.text;
  uint32_t at = 0;
  while (at < text.size()) {
    const char c = text[at];
    if (c == ' ' || c == '\t' || text.compare(at, 2, "\u00a0") == 0)
      at += c == ' ' || c == '\t' ? 1 : 2;
    else if (c == '#')
      at = std::min(text.find('\n', at), text.size());
    else if (c == '\n')
      tokens.push_back({Token::Kind::line_end, at++});
    else
      tokens.push_back((is_in_word(c) ? read_word : c == '"' ? read_text : read_symbol)(source, at));
  }
  tokens.push_back({Token::Kind::file_end, static_cast<uint32_t>(text.find_last_not_of(" \t\n") + 1)});
  return tokens;
}

std::string describe(const Token& token) {
  if (token.kind == Token::Kind::line_end) return "the end of the line";
  if (token.kind == Token::Kind::file_end) return "the end of the file";
  return token.kind == Token::Kind::text ? fmt::format("\"{}\"", token.text)
                                         : fmt::format("'{}'", token.text);
}

}  // namespace

void Source::fail(uint32_t at, std::string_view cause) const {
  constexpr size_t widest_side = 120;
  const std::string_view above = std::string_view(text).substr(0, at);
  std::string_view before = above.substr(above.rfind('\n') + 1);
  const size_t column = count_characters(before) + 1;
  before.remove_prefix(before.size() - std::min(before.size(), widest_side));
  std::string_view after = std::string_view(text).substr(at, widest_side);
  after = after.substr(0, after.find('\n'));
  throw Error("{}:{}:{}: {}\n  {}{}\n  {}^", printable(file), std::ranges::count(above, '\n') + 1, column,
              cause, shown(before), shown(after), std::string(count_characters(shown(before)), ' '));
}

Tokens::Tokens(const Source& source) : source_(source), tokens_(read_tokens(source)) {}

bool Tokens::accept(std::string_view text) {
  if (!peek().is(text)) return false;
  take();
  return true;
}

bool Tokens::accept_below(std::string_view text) {
  const size_t start = next_;
  skip_line_ends();
  if (accept(text)) return true;
  next_ = start;
  return false;
}

const Token& Tokens::expect(Token::Kind kind, std::string_view what) {
  if (peek().kind != kind) expected(what);
  return take();
}

void Tokens::expected(std::string_view what, const std::vector<std::string>& words) const {
  const std::string hint = peek().kind == Token::Kind::word ? suggestion(peek().text, words) : "";
  fail(peek().at, fmt::format("expected {}, but found {}{}", what, describe(peek()), hint));
}

void Tokens::descend() {
  if (++depth_ > most_nesting) fail(peek().at, fmt::format("this is nested more than {} deep", most_nesting));
}

}  // namespace rankscope::patterns
