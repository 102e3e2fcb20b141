#include "features/patterns/language/expression_parser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace rankscope::patterns {
namespace {

using enum Operation;

constexpr int most_height = 200;
constexpr size_t most_names = 1000;
constexpr int not_level = 2, comparison_level = 3, prefix_level = 10;

struct Operator {
  std::string_view text;
  Operation operation;
  int level;
};

constexpr Operator operators[] = {{"or", logical_or, 0},  {"and", logical_and, 1}, {"==", equal, 3},
                                  {"!=", unequal, 3},     {"<", less, 3},          {"<=", at_most, 3},
                                  {">", greater, 3},      {">=", at_least, 3},     {"|", bit_or, 4},
                                  {"^", bit_xor, 5},      {"&", bit_and, 6},       {"<<", shift_left, 7},
                                  {">>", shift_right, 7}, {"+", add, 8},           {"-", subtract, 8},
                                  {"*", multiply, 9},     {"/", divide, 9},        {"%", modulo, 9}};

struct Function {
  std::string_view text;
  Operation operation;
  size_t operands;
};

constexpr size_t any_number = SIZE_MAX;
constexpr Function functions[] = {{"min", min, 2},
                                  {"max", max, 2},
                                  {"abs", Operation::abs, 1},
                                  {"pow", Operation::pow, 2},
                                  {"log2", Operation::log2, 1},
                                  {"sqrt", Operation::sqrt, 1},
                                  {"along", along, 2},
                                  {"offset", offset, any_number},
                                  {"coordinate", coordinate, 1},
                                  {"extent", extent, 1},
                                  {"wraps", wraps, 1},
                                  {"axes", axes, 0}};

constexpr std::string_view reserved[] = {"me", "size", "yes", "no", "none", "and", "or", "not"};

template <class Entry, size_t count>
const Entry* look_up(const Entry (&table)[count], const Token& token) {
  const Entry* found = std::ranges::find_if(table, [&](const Entry& entry) { return token.is(entry.text); });
  return found == std::end(table) ? nullptr : found;
}

}  // namespace

Interval ExpressionParser::interval(bool may_step) {
  Interval result;
  result.push_back(expression());
  if (!tokens_.accept("..")) return result;
  result.push_back(expression());
  if (may_step && tokens_.accept("by")) result.push_back(expression());
  return result;
}

int ExpressionParser::declare(const Token& name) {
  if (std::ranges::find(reserved, name.text) != std::end(reserved))
    tokens_.fail(name.at, fmt::format("'{}' already has a meaning; choose another name", name.text));
  if (names_.size() == most_names)
    tokens_.fail(name.at, fmt::format("there are more than {} names", most_names));
  names_.push_back(name.text);
  definition_.slots = std::max<int>(definition_.slots, names_.size());
  return names_.size() - 1;
}

Expression ExpressionParser::at_level(int level) {
  Expression left = operand(level);
  bool compared = false;
  for (const Operator* next; (next = look_up(operators, tokens_.peek())) && next->level >= level;) {
    Expression both{next->operation, tokens_.take().at};
    if (next->level == comparison_level && compared)
      tokens_.fail(both.at, "comparisons do not chain; join them with 'and'");
    compared = next->level == comparison_level;
    attach(both, std::move(left));
    attach(both, nested(next->level + 1));
    left = std::move(both);
  }
  return left;
}

Expression ExpressionParser::nested(int level) {
  tokens_.skip_line_ends();
  tokens_.descend();
  Expression result = at_level(level);
  tokens_.ascend();
  return result;
}

Expression ExpressionParser::operand(int level) {
  const Token& token = tokens_.peek();
  if (token.is("-") || token.is("~") || (token.is("not") && level <= not_level)) {
    Expression result{token.is("-") ? negate : token.is("~") ? complement : logical_not, tokens_.take().at};
    attach(result, nested(token.is("not") ? not_level : prefix_level));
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

Expression ExpressionParser::text(const Token& token) {
  const auto value = static_cast<int64_t>(std::hash<std::string>()(token.text) | uint64_t{1} << 62);
  definition_.texts[value] = token.text;
  return {.at = token.at, .value = value, .spelling = token.text, .is_text = true};
}

Expression ExpressionParser::call(const Token& name) {
  const Function* function = look_up(functions, name);
  if (!function) {
    std::vector<std::string> known;
    for (const Function& each : functions) known.emplace_back(each.text);
    tokens_.fail(name.at, fmt::format("unknown function '{}'{}", name.text, suggestion(name.text, known)));
  }
  Expression result{function->operation, name.at};
  while (!tokens_.accept_below(")")) {
    if (!result.operands.empty() && !tokens_.accept(",")) tokens_.expected("',' or ')'");
    attach(result, nested(0));
  }
  if (function->operands != any_number && result.operands.size() != function->operands)
    tokens_.fail(name.at, fmt::format("'{}' takes {}, not {}", name.text,
                                      show_count(function->operands, "value"), result.operands.size()));
  return result;
}

Expression ExpressionParser::named(const Token& name) const {
  if (name.is("me")) return {me, name.at};
  if (name.is("size")) return {size, name.at};
  if (name.is("yes") || name.is("no") || name.is("none"))
    return {.at = name.at, .value = name.is("none") ? -1 : name.is("yes"), .spelling = name.text};
  for (int64_t slot = std::ssize(names_) - 1; slot >= 0; --slot)
    if (names_[slot] == name.text) return {.operation = variable, .at = name.at, .value = slot};

  if (name.is("rank")) tokens_.fail(name.at, "unknown name 'rank'; did you mean 'me'?");
  std::vector<std::string> known = names_;
  known.insert(known.end(), {"me", "size", "yes", "no", "none"});
  tokens_.fail(name.at, fmt::format("unknown name '{}'{}", name.text, suggestion(name.text, known)));
}

void ExpressionParser::attach(Expression& parent, Expression operand) const {
  if (operand.is_text && parent.operation != equal && parent.operation != unequal)
    tokens_.fail(operand.at, "a text can only be compared, with '==' or '!='");
  parent.height = std::max(parent.height, operand.height + 1);
  if (parent.height > most_height)
    tokens_.fail(parent.at, fmt::format("this expression is nested more than {} deep", most_height));
  parent.operands.push_back(std::move(operand));
}

}  // namespace rankscope::patterns
