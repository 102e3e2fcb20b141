// Parses the expressions of one pattern, and keeps track of the names that they may use.
#pragma once

#include <fmt/core.h>

#include "base/text.hpp"
#include "features/patterns/language/evaluator.hpp"

namespace rankscope::patterns {

class ExpressionParser {
 public:
  ExpressionParser(Tokens& tokens, Definition& definition) : tokens_(tokens), definition_(definition) {}

  Expression expression() { return at_level(0); }
  Interval interval(bool may_step) {
    Interval result;
    result.push_back(expression());
    if (!tokens_.accept("..")) return result;
    result.push_back(expression());
    if (may_step && tokens_.accept("by")) result.push_back(expression());
    return result;
  }

  /// Returns its slot. It hides any earlier name that is spelled alike.
  int declare(const Token& name) {
    if (std::ranges::find(reserved, name.text) != std::end(reserved))
      tokens_.fail(name.at, fmt::format("'{}' already has a meaning; choose another name", name.text));
    if (names_.size() == most_names)
      tokens_.fail(name.at, fmt::format("there are more than {} names", most_names));
    names_.push_back(name.text);
    definition_.slots = std::max<int>(definition_.slots, names_.size());
    return names_.size() - 1;
  }

  size_t open_scope() const { return names_.size(); }
  void close_scope(size_t opened) { names_.resize(opened); }

 private:
  static constexpr int most_height = 200, comparison_level = 3;
  static constexpr size_t most_names = 1000;
  static constexpr std::string_view reserved[] = {"me", "size", "yes", "no", "none", "and", "or", "not"};

  /// The operator or name with so many operands; without a number, the function.
  static const Operation* look_up(const Token& token, std::optional<int> operands = {}) {
    for (const Operation& one : operations())
      if (token.is(one.text) && (operands ? one.level >= 0 && one.operands == operands : one.level < 0))
        return &one;
    return nullptr;
  }

  Expression at_level(int level) {
    Expression left = operand(level);
    bool compared = false;
    for (const Operation* next; (next = look_up(tokens_.peek(), 2)) && next->level >= level;) {
      Expression both{next, tokens_.take().at};
      if (next->level == comparison_level && compared)
        tokens_.fail(both.at, "comparisons do not chain; join them with 'and'");
      compared = next->level == comparison_level;
      attach(both, std::move(left));
      attach(both, nested(next->level + 1));
      left = std::move(both);
    }
    return left;
  }

  Expression nested(int level) {
    tokens_.skip_line_ends();
    tokens_.descend();
    Expression result = at_level(level);
    tokens_.ascend();
    return result;
  }

  Expression operand(int level) {
    const Token& token = tokens_.peek();
    if (const Operation* prefix = look_up(token, 1); prefix && prefix->level >= level) {
      Expression result{prefix, tokens_.take().at};
      attach(result, nested(prefix->level));
      return result;
    }
    if (tokens_.accept("(")) {
      Expression result = nested(0);
      if (!tokens_.accept_below(")")) tokens_.expected("')'");
      return result;
    }
    if (token.kind == Token::Kind::number) return {.at = tokens_.take().at, .value = token.number};
    if (token.kind == Token::Kind::text) return text(tokens_.take());
    if (token.is("not") || token.is("and") || token.is("or")) tokens_.expected("a value");
    tokens_.expect(Token::Kind::word, "a value");
    return tokens_.accept("(") ? call(token) : named(token);
  }

  Expression text(const Token& token) {
    const auto value = static_cast<int64_t>(std::hash<std::string>()(token.text) | uint64_t{1} << 62);
    definition_.texts[value] = token.text;
    return {.at = token.at, .value = value, .spelling = token.text, .is_text = true};
  }

  Expression call(const Token& name) {
    const Operation* function = look_up(name);
    if (!function) {
      std::vector<std::string> known;
      for (const Operation& each : operations())
        if (each.level < 0) known.emplace_back(each.text);
      tokens_.fail(name.at, fmt::format("unknown function '{}'{}", name.text, suggestion(name.text, known)));
    }
    Expression result{function, name.at};
    while (!tokens_.accept_below(")")) {
      if (!result.operands.empty() && !tokens_.accept(",")) tokens_.expected("',' or ')'");
      attach(result, nested(0));
    }
    if (function->operands != Operation::any_number && std::ssize(result.operands) != function->operands)
      tokens_.fail(name.at, fmt::format("'{}' takes {}, not {}", name.text,
                                        show_count(function->operands, "value"), result.operands.size()));
    return result;
  }

  Expression named(const Token& name) const {
    if (const Operation* built_in = look_up(name, 0)) return {built_in, name.at};
    if (name.is("yes") || name.is("no") || name.is("none"))
      return {.at = name.at, .value = name.is("none") ? -1 : name.is("yes"), .spelling = name.text};
    for (int64_t slot = std::ssize(names_) - 1; slot >= 0; --slot)
      if (names_[slot] == name.text) return {.at = name.at, .value = slot, .is_variable = true};

    if (name.is("rank")) tokens_.fail(name.at, "unknown name 'rank'; did you mean 'me'?");
    std::vector<std::string> known = names_;
    known.insert(known.end(), {"me", "size", "yes", "no", "none"});
    tokens_.fail(name.at, fmt::format("unknown name '{}'{}", name.text, suggestion(name.text, known)));
  }

  void attach(Expression& parent, Expression operand) const {
    if (operand.is_text && parent.operation->text != "==" && parent.operation->text != "!=")
      tokens_.fail(operand.at, "a text can only be compared, with '==' or '!='");
    parent.height = std::max(parent.height, operand.height + 1);
    if (parent.height > most_height)
      tokens_.fail(parent.at, fmt::format("this expression is nested more than {} deep", most_height));
    parent.operands.push_back(std::move(operand));
  }

  Tokens& tokens_;
  Definition& definition_;
  std::vector<std::string> names_;  ///< by slot
};

}  // namespace rankscope::patterns
