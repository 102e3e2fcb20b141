// Parses the expressions of one pattern, and keeps track of the names that they may use.
#pragma once

#include "features/patterns/language/syntax.hpp"

namespace rankscope::patterns {

class ExpressionParser {
 public:
  ExpressionParser(Tokens& tokens, Definition& definition) : tokens_(tokens), definition_(definition) {}

  Expression expression() { return at_level(0); }
  Interval interval(bool may_step);

  /// Returns its slot. It hides any earlier name that is spelled alike.
  int declare(const Token& name);
  size_t open_scope() const { return names_.size(); }
  void close_scope(size_t opened) { names_.resize(opened); }

 private:
  Expression at_level(int level);
  Expression nested(int level);
  Expression operand(int level);
  Expression text(const Token& token);
  Expression call(const Token& name);
  Expression named(const Token& name) const;
  void attach(Expression& parent, Expression operand) const;

  Tokens& tokens_;
  Definition& definition_;
  std::vector<std::string> names_;  ///< by slot
};

}  // namespace rankscope::patterns
