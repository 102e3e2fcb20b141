// A parsed pattern. Names are resolved to slots of the pattern's frame, so running it looks nothing up.
#pragma once

#include <algorithm>
#include <map>

#include "features/patterns/language/language.hpp"
#include "features/patterns/language/lexer.hpp"

namespace rankscope::patterns {

class Evaluator;
struct Expression;
using Wide = __int128_t;

/// An operator, a function or a built-in name.
struct Operation {
  static constexpr int any_number = -1;

  std::string_view text;
  int operands = 0;
  int level = -1;  ///< of an operator: how strongly it binds
  Wide (*apply)(Evaluator&, const Expression&) = nullptr;
};

struct Expression {
  const Operation* operation = nullptr;  ///< null for a literal or a variable
  uint32_t at = 0;
  int height = 1;
  int64_t value = 0;     ///< of a literal, for which a text is a hash; or a variable's slot
  std::string spelling;  ///< of `yes`, `no`, `none` or a text
  bool is_text = false, is_variable = false;
  std::vector<Expression> operands;
};

/// `A`, `A..B` or `A..B by S`.
using Interval = std::vector<Expression>;

/// A `tag` or `bytes` condition: within `limits` if there is no `relation`, and else compared with the first.
struct Bound {
  std::string_view relation;
  Interval limits;
};

struct Statement;
using Body = std::vector<Statement>;

/// A value that a `use` gives.
struct Argument {
  std::string name;
  uint32_t at = 0;
  Expression value;
  std::vector<const Statement*> targets;  ///< the `param` and `grid` statements that take it
};

struct Statement {
  enum class Kind : uint8_t {
    // clang-format off
    send, receive, collective, param, grid, let, require, branch, loop, any_order, in_order, either, repeat, use,
    // clang-format on
  };

  Kind kind{};
  uint32_t at = 0;   ///< also tells it from the other statements of its pattern
  std::string name;  ///< of a parameter, or of the pattern that is used
  uint32_t name_at = 0;
  int slot = 0;
  std::optional<Expression> value;  ///< the peer, root, condition, or number of axes
  std::vector<Interval> values;  ///< of `param` and `for`; the repetitions of `repeat`; the places of `use`
  std::vector<Body> bodies;

  uint8_t send_forms = 0, receive_forms = 0;
  Collective collective;
  Bound tag, bytes;
  std::string origin;
  std::optional<bool> periodic;
  bool is_block = false;  ///< a `repeat` or `optional` whose number of repetitions is open

  std::vector<Argument> arguments;
  bool inside_block = false;
  std::shared_ptr<const Definition> used;
};

/// A parameter that the search may have to find.
struct Declared {
  std::string name;
  const Statement* statement = nullptr;
  bool is_own = false;  ///< else it belongs to a pattern that this one uses
};

struct Definition {
  std::shared_ptr<const Source> source;
  std::string name;
  uint32_t at = 0;
  Body body;
  int slots = 0;
  std::map<int64_t, std::string> texts;

  // These include the patterns that it uses.
  std::vector<Declared> parameters;
  bool has_block = false;
  int depth = 0;
};

template <class Named>
std::vector<std::string> names_of(const Named& all) {
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), [](const auto& one) { return one.name; });
  return names;
}

/// From the text of a file. Their `use` statements are still only names.
std::vector<Pattern> parse_patterns(const std::string& file, std::string_view text);

}  // namespace rankscope::patterns
