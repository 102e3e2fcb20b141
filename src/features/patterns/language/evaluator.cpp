#include "features/patterns/language/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.hpp"

namespace rankscope::patterns {
namespace {

using Wide = __int128_t;

int64_t square_root(int64_t a) {
  auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(a)));
  while (Wide{root} * root > a) --root;
  while (Wide{root + 1} * (root + 1) <= a) ++root;
  return root;
}

}  // namespace

void Evaluator::reserve_variables() {
  const size_t needed = frame.base + frame.definition->slots;
  if (variables_.size() < needed) variables_.resize(needed);
}

void Evaluator::fail(uint32_t at, std::string_view cause) const {
  frame.definition->source->fail(at,
                                 fmt::format("{} (me = {}, size = {})", cause, frame.me, frame.places.size));
}

void Evaluator::fail_budget(uint32_t at) const {
  fail(at, fmt::format("'{}' takes more than {} steps; narrow its loops and parameters",
                       frame.definition->name, show_count(most_steps_)));
}

int64_t Evaluator::value(const Expression& expression) {
  ++steps_;  // an expression has no loop, so the next statement's check is soon enough
  const std::vector<Expression>& operands = expression.operands;
  switch (expression.operation) {
    case Operation::literal:
      return expression.value;
    case Operation::variable:
      return variable(expression.value);
    case Operation::me:
      return frame.me;
    case Operation::size:
      return frame.places.size;
    case Operation::logical_or:
      return value(operands[0]) != 0 || value(operands[1]) != 0;
    case Operation::logical_and:
      return value(operands[0]) != 0 && value(operands[1]) != 0;
    default:
      break;
  }
  if (expression.operation >= Operation::along) return on_grid(expression);
  const int64_t first = value(operands[0]);
  return operands.size() == 1 ? unary(expression, first) : binary(expression, first, value(operands[1]));
}

int64_t Evaluator::unary(const Expression& expression, int64_t a) {
  switch (expression.operation) {
    case Operation::logical_not:
      return a == 0;
    case Operation::complement:
      return ~a;
    case Operation::negate:
      return checked(expression, -Wide{a});
    case Operation::abs:
      return checked(expression, a < 0 ? -Wide{a} : a);
    case Operation::log2:
      if (a < 1) fail(expression.at, fmt::format("log2 needs a positive value, not {}", a));
      return std::bit_width(static_cast<uint64_t>(a)) - 1;
    default:
      if (a < 0) fail(expression.at, fmt::format("sqrt needs a value of 0 or more, not {}", a));
      steps_ += 2;
      return square_root(a);
  }
}

int64_t Evaluator::binary(const Expression& expression, int64_t a, int64_t b) {
  switch (expression.operation) {
    case Operation::equal:
      return a == b;
    case Operation::unequal:
      return a != b;
    case Operation::less:
      return a < b;
    case Operation::at_most:
      return a <= b;
    case Operation::greater:
      return a > b;
    case Operation::at_least:
      return a >= b;
    case Operation::bit_or:
      return a | b;
    case Operation::bit_xor:
      return a ^ b;
    case Operation::bit_and:
      return a & b;
    case Operation::shift_left:
    case Operation::shift_right:
      return shifted(expression, a, b);
    case Operation::add:
      return checked(expression, Wide{a} + b);
    case Operation::subtract:
      return checked(expression, Wide{a} - b);
    case Operation::multiply:
      return checked(expression, Wide{a} * b);
    case Operation::divide:
    case Operation::modulo:
      return divided(expression, a, b);
    case Operation::min:
      return std::min(a, b);
    case Operation::max:
      return std::max(a, b);
    default:
      return power(expression, a, b);
  }
}

int64_t Evaluator::checked(const Expression& expression, Wide result) const {
  if (result != static_cast<int64_t>(result))
    fail(expression.at, "overflow: the result does not fit in 64 bits");
  return static_cast<int64_t>(result);
}

int64_t Evaluator::shifted(const Expression& expression, int64_t a, int64_t b) const {
  if (b < 0 || b > 63) fail(expression.at, fmt::format("a shift must be by 0 to 63 bits, not {}", b));
  return expression.operation == Operation::shift_right ? a >> b : checked(expression, a * (Wide{1} << b));
}

int64_t Evaluator::divided(const Expression& expression, int64_t a, int64_t b) const {
  if (b == 0) fail(expression.at, "division by zero");
  const bool wants_quotient = expression.operation == Operation::divide;
  if (b == -1) return wants_quotient ? checked(expression, -Wide{a}) : 0;
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return wants_quotient ? a / b - rounded_up : a % b + (rounded_up ? b : 0);
}

int64_t Evaluator::power(const Expression& expression, int64_t a, int64_t b) {
  if (b < 0) fail(expression.at, fmt::format("pow needs an exponent of 0 or more, not {}", b));
  // Past 64, all bases but 0, 1 and -1 overflow, and for those only the parity counts.
  const int64_t exponent = std::min(b, 64 + b % 2);
  steps_ += exponent;
  int64_t result = 1;
  for (int64_t i = 0; i < exponent; ++i) result = checked(expression, Wide{result} * a);
  return result;
}

int64_t Evaluator::on_grid(const Expression& expression) {
  if (!frame.grid) fail(expression.at, "this needs a 'grid' statement before it");
  const Grid& grid = *frame.grid;
  if (expression.operation == Operation::axes) return grid.axes;
  steps_ += grid.axes;

  std::array<int64_t, most_axes> steps{};
  bool exists = true;
  const auto move = [&](int64_t axis, int64_t step) {
    if (axis < grid.axes)
      steps[axis] = step;
    else if (step != 0)
      exists = false;
  };
  if (expression.operation == Operation::offset) {
    for (int axis = 0; axis < std::ssize(expression.operands); ++axis)
      move(axis, value(expression.operands[axis]));
    return exists ? neighbour(steps) : nothing;
  }

  const int64_t axis = value(expression.operands[0]);
  if (axis < 0) fail(expression.at, fmt::format("axes count from 0, so there is no axis {}", axis));
  switch (expression.operation) {
    case Operation::coordinate:
      return axis < grid.axes ? grid.coordinates[axis] : 0;
    case Operation::extent:
      return axis < grid.axes ? grid.extents[axis] : 1;
    case Operation::wraps:
      return axis < grid.axes && grid.wraps(axis);
    default:
      move(axis, value(expression.operands[1]));
      return exists ? neighbour(steps) : nothing;
  }
}

int64_t Evaluator::neighbour(const std::array<int64_t, most_axes>& steps) const {
  const Grid& grid = *frame.grid;
  int64_t place = 0;
  for (int axis = 0; axis < grid.axes; ++axis) {
    const int64_t extent = grid.extents[axis], here = grid.coordinates[axis], step = steps[axis];
    const bool inside = step >= -here && step < extent - here;
    if (!inside && !grid.wraps(axis)) return nothing;
    place = place * extent + (inside ? here + step : (here + step % extent + extent) % extent);
  }
  return frame.places.from_whole(grid.places.to_whole(place));
}

std::optional<Progression> Evaluator::progression(const Interval& interval) {
  const int64_t first = value(interval[0]);
  if (interval.size() == 1) return Progression{first, first};
  const int64_t limit = value(interval[1]);
  const int64_t step = interval.size() == 3 ? value(interval[2]) : 1;
  if (step == 0) fail(interval[2].at, "a step of 0 never ends");
  if (step > 0 ? first > limit : first < limit) return std::nullopt;
  const Wide overshoot = step == 1 ? 0 : (Wide{limit} - first) % step;
  return Progression{first, static_cast<int64_t>(limit - overshoot), step};
}

Range Evaluator::range(const Bound& bound) {
  if (bound.limits.empty()) return {};
  const Expression& first = bound.limits[0];
  const int64_t limit = value(first);
  switch (bound.relation) {
    case Operation::less:
      return {.high = checked(first, Wide{limit} - 1)};
    case Operation::at_most:
      return {.high = limit};
    case Operation::greater:
      return {.low = checked(first, Wide{limit} + 1)};
    case Operation::at_least:
      return {.low = limit};
    default:
      return {limit, bound.limits.size() == 2 ? value(bound.limits[1]) : limit};
  }
}

}  // namespace rankscope::patterns
