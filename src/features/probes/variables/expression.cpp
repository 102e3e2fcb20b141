#include "features/probes/variables/expression.hpp"

#include <cctype>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope::probes {
namespace {

class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : rest_(text) {}

  Expression whole() {
    Expression expression = read();
    if (!trimmed(rest_).empty()) refuse("the end");
    return expression;
  }

 private:
  [[noreturn]] void refuse(const char* wanted) const {
    throw Error(
        "expected {} at {}; write a name with members and indexes, such as grid.u[i + 1] or grid%u(2, i)",
        wanted, rest_.empty() ? "the end" : fmt::format("'{}'", rest_));
  }

  bool take(std::string_view token) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool has_digit() { return take("") && !rest_.empty() && std::isdigit(rest_[0] & 0xff) != 0; }

  std::string word() {
    const auto is_letter = [](char c) {
      return std::isalnum(c & 0xff) != 0 || c == '_' || c == '$' || (c & 0x80) != 0;
    };
    if (has_digit() || rest_.empty() || !is_letter(rest_[0])) refuse("a name");
    std::string name;
    for (; !rest_.empty() && is_letter(rest_[0]); rest_.remove_prefix(1)) name += rest_[0];
    return name;
  }

  int64_t number() {
    int32_t value = 0;
    if (!has_digit()) refuse("a number");
    const auto [end, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (problem != std::errc()) refuse("a smaller number");
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  Expression::Selector index() {
    if (take("-")) return {.offset = -number()};
    if (has_digit()) return {.offset = number()};
    Expression::Selector selector{.variable = {read()}};
    selector.offset = take("+") ? number() : take("-") ? -number() : 0;
    return selector;
  }

  Expression read() {
    Expression expression;
    while (take("*")) ++expression.stars;
    expression.name = word();
    while (take("::")) expression.name += "::" + word();
    for (;;) {
      if (take(".") || take("->") || take("%")) {
        expression.selectors.push_back({.member = word()});
        continue;
      }
      const char* closing = take("[") ? "]" : take("(") ? ")" : nullptr;
      if (closing == nullptr) return expression;
      do expression.selectors.push_back(index());
      while (take(","));
      if (!take(closing)) refuse(closing);
    }
  }

  std::string_view rest_;
};

}  // namespace

Expression parse_expression(std::string_view text) { return ExpressionParser(text).whole(); }

}  // namespace rankscope::probes
