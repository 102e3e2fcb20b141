// The text of a pattern file as tokens, and errors that point into it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope::patterns {

struct Source {
  std::string file;
  std::string text;

  /// Throws "file:line:column: cause", then the line and a caret.
  [[noreturn]] void fail(uint32_t at, std::string_view cause) const;
};

struct Token {
  enum class Kind : uint8_t { word, number, text, symbol, line_end, file_end };

  Kind kind{};
  uint32_t at = 0;
  std::string text;  ///< a word in lower case; a text without its quotes
  int64_t number = 0;

  bool is(std::string_view wanted) const { return kind != Kind::text && text == wanted; }
};

/// A position among a source's tokens. The source must outlive it.
class Tokens {
 public:
  explicit Tokens(const Source& source);

  const Token& peek() const { return tokens_[next_]; }
  /// The end of the file stays.
  const Token& take() { return tokens_[peek().kind == Token::Kind::file_end ? next_ : next_++]; }
  bool accept(std::string_view text);
  /// As `accept`, but it may be on a later line.
  bool accept_below(std::string_view text);
  void expect(std::string_view text) {
    if (!accept(text)) expected("'" + std::string(text) + "'");
  }
  const Token& expect(Token::Kind kind, std::string_view what);
  void skip_line_ends() {
    while (peek().kind == Token::Kind::line_end) take();
  }

  [[noreturn]] void fail(uint32_t at, std::string_view cause) const { source_.fail(at, cause); }
  /// Says that the next token is not `what`, and suggests the nearest of `words`.
  [[noreturn]] void expected(std::string_view what, const std::vector<std::string>& words = {}) const;

  /// Bounds the parser's recursion.
  void descend();
  void ascend() { --depth_; }

 private:
  const Source& source_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace rankscope::patterns
