// From the text of a file to its patterns.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/patterns/language/expression_parser.hpp"

namespace rankscope::patterns {
namespace {

using Kind = Statement::Kind;
using Words = std::vector<std::string>;

constexpr size_t most_bytes = 1 << 20;
constexpr size_t most_patterns = 1000;

Words statement_words() {
  Words words = names_of(collective_keywords);
  words.insert(words.end(), {"send", "recv", "put", "get", "param", "grid", "let", "require", "if", "for",
                             "any", "in", "either", "optional", "repeat", "use", "replaces"});
  return words;
}

class PatternParser {
 public:
  PatternParser(Tokens& tokens, Pattern& parsed)
      : tokens_(tokens), parsed_(parsed), expressions_(tokens, *parsed.definition) {}

  Body body() {
    if (!tokens_.accept_below("{")) tokens_.expected("'{'");
    tokens_.descend();
    const size_t scope = expressions_.open_scope();
    Body statements;
    for (;;) {
      while (tokens_.accept_below(";")) continue;
      tokens_.skip_line_ends();
      end_ = tokens_.peek().at + 1;
      if (tokens_.accept("}")) break;
      if (tokens_.accept("replaces"))
        parsed_.replaces = tokens_.expect(Token::Kind::text, "an MPI call in quotes").text;
      else
        statement(statements.emplace_back());
      if (!at_statement_end()) tokens_.expected("the end of the statement");
    }
    expressions_.close_scope(scope);
    tokens_.ascend();
    return statements;
  }

  /// Just past the last closing brace.
  uint32_t end() const { return end_; }

 private:
  bool at_statement_end() const {
    const Token& next = tokens_.peek();
    return next.kind == Token::Kind::line_end || next.kind == Token::Kind::file_end || next.is(";") ||
           next.is("}");
  }

  void statement(Statement& result) {
    result.at = tokens_.peek().at;
    if (tokens_.accept("send")) return message(result, Kind::send, "to");
    if (tokens_.accept("recv")) return message(result, Kind::receive, "from");
    if (tokens_.accept("put")) return transfer(result, form::put, "to");
    if (tokens_.accept("get")) return transfer(result, form::get, "from");
    if (tokens_.accept("param")) return name_and_values(result, Kind::param);
    if (tokens_.accept("grid")) return grid(result);
    if (tokens_.accept("let")) return let(result);
    if (tokens_.accept("require")) return with_value(result, Kind::require);
    if (tokens_.accept("if")) return branch(result);
    if (tokens_.accept("for")) return loop(result);
    if (tokens_.accept("any")) return order(result, Kind::any_order);
    if (tokens_.accept("in")) return order(result, Kind::in_order);
    if (tokens_.accept("either")) return either(result);
    if (tokens_.accept("optional")) return repeat(result, {literal(0), literal(1)});
    if (tokens_.accept("repeat")) return repeat(result, repetitions());
    if (tokens_.accept("use")) return use(result);
    collective(result);
  }

  Expression literal(int64_t value) const { return {.at = tokens_.peek().at, .value = value}; }

  void with_value(Statement& result, Kind kind) {
    result.kind = kind;
    result.value = expressions_.expression();
  }

  void message(Statement& result, Kind kind, std::string_view preposition) {
    tokens_.expect(preposition);
    with_value(result, kind);
    conditions(result, {"tag", "bytes", "as", "at"});
  }

  void conditions(Statement& result, const Words& allowed) {
    while (!at_statement_end()) {
      const Token& word = tokens_.peek();
      one_of(allowed, fmt::format("'{}' or the end of the statement", fmt::join(allowed, "', '")), allowed);
      if (word.is("tag") || word.is("bytes")) bound(word, word.is("tag") ? result.tag : result.bytes);
      if (word.is("as")) call_form(result);
      if (word.is("at")) origin(word.at, result);
      if (word.is("root") && std::exchange(result.value, expressions_.expression()))
        tokens_.fail(word.at, "'root' is given twice");
    }
  }

  void transfer(Statement& result, uint8_t way, std::string_view preposition) {
    message(result, Kind::send, preposition);
    if (!result.tag.limits.empty() || result.send_forms != 0)
      tokens_.fail(result.at, "a one-sided transfer has no 'tag' or 'as'");
    result.send_forms = way;
    parsed_.has_transfers = true;
  }

  void origin(uint32_t at, Statement& result) {
    if (result.kind == Kind::receive)
      tokens_.fail(at, "'at' names where a message is sent; put it on the 'send'");
    if (!result.origin.empty()) tokens_.fail(at, "'at' is given twice");
    result.origin = tokens_.expect(Token::Kind::text, "a function or FILE:LINE in quotes").text;
  }

  void bound(const Token& word, Bound& result) {
    if (!result.limits.empty())
      tokens_.fail(word.at, fmt::format("'{}' is given twice; write A..B", word.text));
    for (const char* relation : {"<", "<=", ">", ">="})
      if (result.relation.empty() && tokens_.accept(relation)) result.relation = relation;
    result.limits =
        result.relation.empty() ? expressions_.interval(false) : Interval{expressions_.expression()};
  }

  void call_form(Statement& result) {
    const Words words(form::words.begin(), form::words.end());
    const uint32_t at = tokens_.peek().at;
    const uint8_t bit = 1 << one_of(words, show_list(words, "or"), words);
    const bool sends = result.kind == Kind::send;
    if (sends && bit == form::wildcard) tokens_.fail(at, "only a receive can be 'wildcard'");
    if (!sends && bit == form::synchronous) tokens_.fail(at, "only a send can be 'synchronous'");
    (sends ? result.send_forms : result.receive_forms) |= bit;
  }

  size_t one_of(const Words& words, std::string_view what, const Words& hints) {
    for (size_t i = 0; i < words.size(); ++i)
      if (tokens_.accept(words[i])) return i;
    tokens_.expected(what, hints);
  }

  void collective(Statement& result) {
    static const Words words = names_of(collective_keywords), hints = statement_words();
    if (tokens_.peek().is("receive"))
      tokens_.fail(result.at, "unknown statement 'receive'; did you mean 'recv'?");
    result.kind = Kind::collective;
    result.collective = collective_keywords.at(one_of(words, "a statement or '}'", hints)).collective;
    conditions(result, {"root", "bytes", "at"});
  }

  void name_and_values(Statement& result, Kind kind) {
    const Token& name = tokens_.expect(Token::Kind::word, "a name");
    tokens_.expect("in");
    result.values.push_back(expressions_.interval(true));
    while (tokens_.accept(",")) {
      tokens_.skip_line_ends();
      result.values.push_back(expressions_.interval(true));
    }
    result.kind = kind;
    result.name = name.text;
    result.slot = expressions_.declare(name);
  }

  void grid(Statement& result) {
    with_value(result, Kind::grid);
    if (!at_statement_end())
      result.periodic = one_of({"open", "periodic"}, "'periodic' or 'open'", {"open", "periodic"}) == 1;
  }

  void let(Statement& result) {
    const Token& name = tokens_.expect(Token::Kind::word, "a name");
    tokens_.expect("=");
    with_value(result, Kind::let);
    result.slot = expressions_.declare(name);
  }

  void branch(Statement& result) {
    with_value(result, Kind::branch);
    if (tokens_.peek().is("=")) tokens_.fail(tokens_.peek().at, "'=' does not compare; did you mean '=='?");
    result.bodies.push_back(body());
    Body& otherwise = result.bodies.emplace_back();
    if (!tokens_.accept_below("else")) return;
    if (!tokens_.peek().is("if")) {
      otherwise = body();
      return;
    }
    tokens_.descend();
    statement(otherwise.emplace_back());
    tokens_.ascend();
  }

  void loop(Statement& result) {
    const size_t scope = expressions_.open_scope();
    name_and_values(result, Kind::loop);
    result.bodies.push_back(body());
    expressions_.close_scope(scope);
  }

  void order(Statement& result, Kind kind) {
    tokens_.expect("order");
    result.kind = kind;
    result.bodies.push_back(body());
  }

  void either(Statement& result) {
    result.kind = Kind::either;
    result.bodies.push_back(body());
    while (tokens_.accept_below("or")) result.bodies.push_back(body());
  }

  Interval repetitions() {
    tokens_.skip_line_ends();
    return tokens_.peek().is("{") ? Interval{literal(1), literal(INT64_MAX)} : expressions_.interval(false);
  }

  void repeat(Statement& result, Interval repetitions) {
    result.kind = Kind::repeat;
    result.is_block = repetitions.size() == 2;
    result.values.push_back(std::move(repetitions));
    if (result.is_block && inside_block_) tokens_.fail(result.at, "'optional' and 'repeat' do not nest");
    const bool outer = inside_block_;
    inside_block_ |= result.is_block;
    result.bodies.push_back(body());
    inside_block_ = outer;
  }

  void use(Statement& result) {
    const Token& name = tokens_.expect(Token::Kind::word, "the name of a pattern");
    result.kind = Kind::use;
    result.name = name.text;
    result.name_at = name.at;
    result.inside_block = inside_block_;
    if (tokens_.accept("(")) arguments(result.arguments);
    if (tokens_.accept("on")) result.values.push_back(expressions_.interval(true));
  }

  void arguments(std::vector<Argument>& result) {
    while (!tokens_.accept_below(")")) {
      if (!result.empty() && !tokens_.accept(",")) tokens_.expected("',' or ')'");
      tokens_.skip_line_ends();
      const Token& name = tokens_.expect(Token::Kind::word, "the name of a parameter");
      tokens_.expect("=");
      result.push_back({name.text, name.at, expressions_.expression()});
    }
  }

  Tokens& tokens_;
  Pattern& parsed_;
  ExpressionParser expressions_;
  bool inside_block_ = false;
  uint32_t end_ = 0;
};

/// Where the comment lines directly above `at` begin.
size_t start_of_comment(std::string_view text, size_t at) {
  size_t start = text.substr(0, at).rfind('\n') + 1;
  if (!trimmed(text.substr(start, at - start)).empty()) return at;
  while (start > 0) {
    const size_t above = text.substr(0, start - 1).rfind('\n') + 1;
    if (!trimmed(text.substr(above, start - 1 - above)).starts_with('#')) break;
    start = above;
  }
  return start;
}

Pattern parse_pattern(Tokens& tokens, const std::shared_ptr<const Source>& source) {
  const Token& first = tokens.peek();
  if (!tokens.accept("pattern") && !tokens.accept("part"))
    tokens.expected("'pattern' or 'part'", {"pattern", "part"});
  const Token& name = tokens.expect(Token::Kind::word, "a name");
  Pattern parsed{.name = name.text,
                 .is_part = first.is("part"),
                 .definition = std::make_shared<Definition>(Definition{source, name.text, name.at})};
  if (tokens.peek().kind == Token::Kind::text) parsed.title = tokens.take().text;
  if (parsed.title.empty()) parsed.title = name.text;

  PatternParser parser(tokens, parsed);
  parsed.definition->body = parser.body();
  const size_t start = start_of_comment(source->text, first.at);
  parsed.source = valid_utf8(std::string_view(source->text).substr(start, parser.end() - start)) + '\n';
  return parsed;
}

/// Without a byte order mark, and with every kind of line end as "\n".
std::string plain_text(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i)
    if (!text.substr(i).starts_with("\r\n")) plain += text[i] == '\r' ? '\n' : text[i];
  return plain;
}

}  // namespace

std::vector<Pattern> parse_patterns(const std::string& file, std::string_view text) {
  if (text.size() > most_bytes)
    throw Error("{}: a pattern file may have at most {}, but this has {}", printable(file),
                show_count(most_bytes, "byte"), show_count(text.size()));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw Error("{}: this is UTF-16; save it as UTF-8", printable(file));
  const auto source = std::make_shared<const Source>(Source{file, plain_text(text)});
  Tokens tokens(*source);
  std::vector<Pattern> patterns;
  for (;;) {
    while (tokens.accept_below(";")) continue;
    tokens.skip_line_ends();
    if (tokens.peek().kind == Token::Kind::file_end) return patterns;
    if (patterns.size() == most_patterns)
      tokens.fail(tokens.peek().at, fmt::format("a file may have at most {} patterns", most_patterns));
    patterns.push_back(parse_pattern(tokens, source));
  }
}

}  // namespace rankscope::patterns
