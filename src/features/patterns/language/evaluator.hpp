// The values of expressions on one place, with checked arithmetic and a budget of steps.
#pragma once

#include <array>
#include <span>

#include "features/patterns/language/choices.hpp"

namespace rankscope::patterns {

constexpr int most_axes = 8;

/// The places that a pattern runs on: all, or those of a `use … on`.
struct Subgroup {
  int64_t first = 0, step = 1, size = 0;

  int to_whole(int64_t place) const { return first + place * step; }
  /// `nothing` if it is no member.
  int from_whole(int64_t place) const {
    const int64_t distance = place - first;
    const int64_t inner = step == 1 ? distance : distance % step == 0 ? distance / step : nothing;
    return holds(inner) ? inner : nothing;
  }
  bool holds(int64_t place) const { return place >= 0 && place < size; }
};

struct Grid {
  Subgroup places;
  int axes = 0;
  std::array<int, most_axes> extents{}, coordinates{}, wraps{};
};

/// One pattern being run.
struct Frame {
  const Definition* definition = nullptr;
  uint64_t chain = 0;  ///< a hash of the `use` statements that led here
  size_t base = 0;     ///< of its variables
  Subgroup places;
  int me = 0;
  const Grid* grid = nullptr;
};

/// All that expressions may use.
std::span<const Operation> operations();

class Evaluator {
 public:
  explicit Evaluator(int64_t most_steps) : most_steps_(most_steps) {}

  Frame frame;

  /// Makes room for the frame's variables.
  void reserve_variables() {
    variables_.resize(std::max(variables_.size(), frame.base + frame.definition->slots));
  }
  int64_t& variable(int64_t slot) { return variables_[frame.base + slot]; }

  int64_t value(const Expression& expression);
  int64_t operand(const Expression& of, size_t nth) { return value(of.operands[nth]); }
  /// None if it is empty.
  std::optional<Progression> progression(const Interval& interval);
  Condition condition(const Statement& of) {
    return {range(of.tag), range(of.bytes), of.send_forms, of.receive_forms,
            of.collective, nothing,         of.origin};
  }

  /// Throws once the budget is spent.
  void spend(int64_t steps, uint32_t at) {
    if ((steps_ += steps) > most_steps_) fail_budget(at);
  }
  [[noreturn]] void fail(uint32_t at, std::string_view cause) const;

 private:
  [[noreturn]] void fail_budget(uint32_t at) const;
  Range range(const Bound& bound);
  int64_t checked(const Expression& expression, Wide result) const;

  std::vector<int64_t> variables_;
  int64_t most_steps_;
  int64_t steps_ = 0;
};

}  // namespace rankscope::patterns
