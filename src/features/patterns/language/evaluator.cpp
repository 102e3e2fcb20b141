#include "features/patterns/language/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "base/text.hpp"

namespace rankscope::patterns {
namespace {

/// An operation on the values of two operands.
template <class Compute>
Wide on_two(Evaluator& in, const Expression& of) {
  const Wide first = in.operand(of, 0);
  return Compute()(first, Wide{in.operand(of, 1)});
}

/// `cause` has a place for the value.
int64_t operand_within(Evaluator& in, const Expression& of, size_t nth, Range allowed, const char* cause) {
  const int64_t value = in.operand(of, nth);
  if (!allowed.holds(value)) in.fail(of.at, fmt::format(fmt::runtime(cause), value));
  return value;
}

Wide shifted(Evaluator& in, const Expression& of) {
  const Wide a = in.operand(of, 0);
  const int64_t bits = operand_within(in, of, 1, {0, 63}, "a shift must be by 0 to 63 bits, not {}");
  return of.operation->text == ">>" ? a >> bits : a * (Wide{1} << bits);
}

template <bool wants_quotient>
Wide divided(Evaluator& in, const Expression& of) {
  const int64_t a = in.operand(of, 0), b = in.operand(of, 1);
  if (b == 0) in.fail(of.at, "division by zero");
  if (b == -1) return wants_quotient ? -Wide{a} : 0;
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return wants_quotient ? a / b - rounded_up : a % b + (rounded_up ? b : 0);
}

Wide power(Evaluator& in, const Expression& of) {
  const int64_t base = in.operand(of, 0);
  const int64_t given = operand_within(in, of, 1, {.low = 0}, "pow needs an exponent of 0 or more, not {}");
  // Past 64, all bases but 0, 1 and -1 overflow, and for those only the parity counts.
  const int64_t exponent = std::min(given, 64 + given % 2);
  in.spend(exponent, of.at);
  Wide result = 1;
  for (int64_t i = 0; i < exponent && result == static_cast<int64_t>(result); ++i) result *= base;
  return result;
}

Wide magnitude(Evaluator& in, const Expression& of) {
  const Wide a = in.operand(of, 0);
  return a < 0 ? -a : a;
}

Wide logarithm(Evaluator& in, const Expression& of) {
  const int64_t a = operand_within(in, of, 0, {.low = 1}, "log2 needs a positive value, not {}");
  return std::bit_width<uint64_t>(a) - 1;
}

Wide square_root(Evaluator& in, const Expression& of) {
  const int64_t a = operand_within(in, of, 0, {.low = 0}, "sqrt needs a value of 0 or more, not {}");
  Wide root = static_cast<int64_t>(std::sqrt(static_cast<double>(a))) + 1;
  while (root * root > a) --root;
  return root;
}

const Grid& grid_of(Evaluator& in, const Expression& of) {
  if (!in.frame.grid) in.fail(of.at, "this needs a 'grid' statement before it");
  in.spend(in.frame.grid->axes, of.at);
  return *in.frame.grid;
}

int64_t axis_of(Evaluator& in, const Expression& of) {
  return operand_within(in, of, 0, {.low = 0}, "axes count from 0, so there is no axis {}");
}

/// Its entry in a table of the grid, or `otherwise` if the grid lacks that axis.
template <auto table, int otherwise>
Wide of_axis(Evaluator& in, const Expression& of) {
  const Grid& grid = grid_of(in, of);
  const int64_t axis = axis_of(in, of);
  return axis < grid.axes ? (grid.*table)[axis] : otherwise;
}

template <bool is_along_one>
Wide neighbour(Evaluator& in, const Expression& of) {
  const Grid& grid = grid_of(in, of);
  std::array<int64_t, most_axes + 1> steps{};  // the last for any axis that the grid lacks
  for (size_t nth = is_along_one; nth < of.operands.size(); ++nth) {
    const int64_t axis = is_along_one ? axis_of(in, of) : nth;
    steps[axis < grid.axes ? axis : most_axes] |= in.operand(of, nth);
  }
  int64_t place = 0;
  for (int axis = 0; axis < grid.axes; ++axis) {
    const int64_t extent = grid.extents[axis], here = grid.coordinates[axis], step = steps[axis];
    const bool inside = step >= -here && step < extent - here;
    if (!inside && !grid.wraps[axis]) return nothing;
    place = place * extent + (inside ? here + step : (here + step % extent + extent) % extent);
  }
  return steps.back() != 0 ? nothing : in.frame.places.from_whole(grid.places.to_whole(place));
}

constexpr Operation all_operations[] = {
    {"or", 2, 0, [](auto& in, auto& of) -> Wide { return in.operand(of, 0) != 0 || in.operand(of, 1) != 0; }},
    {"and", 2, 1, [](auto& in, auto& of) -> Wide { return in.operand(of, 0) && in.operand(of, 1); }},
    {"not", 1, 2, [](auto& in, auto& of) -> Wide { return in.operand(of, 0) == 0; }},
    {"==", 2, 3, on_two<std::equal_to<>>},
    {"!=", 2, 3, on_two<std::not_equal_to<>>},
    {"<", 2, 3, on_two<std::less<>>},
    {"<=", 2, 3, on_two<std::less_equal<>>},
    {">", 2, 3, on_two<std::greater<>>},
    {">=", 2, 3, on_two<std::greater_equal<>>},
    {"|", 2, 4, on_two<std::bit_or<>>},
    {"^", 2, 5, on_two<std::bit_xor<>>},
    {"&", 2, 6, on_two<std::bit_and<>>},
    {"<<", 2, 7, shifted},
    {">>", 2, 7, shifted},
    {"+", 2, 8, on_two<std::plus<>>},
    {"-", 2, 8, on_two<std::minus<>>},
    {"*", 2, 9, on_two<std::multiplies<>>},
    {"/", 2, 9, divided<true>},
    {"%", 2, 9, divided<false>},
    {"-", 1, 10, [](auto& in, auto& of) { return -Wide{in.operand(of, 0)}; }},
    {"~", 1, 10, [](auto& in, auto& of) { return ~Wide{in.operand(of, 0)}; }},
    {"me", 0, 11, [](auto& in, auto&) -> Wide { return in.frame.me; }},
    {"size", 0, 11, [](auto& in, auto&) -> Wide { return in.frame.places.size; }},
    {"min", 2, -1,
     [](auto& in, auto& of) -> Wide { return std::min({in.operand(of, 0), in.operand(of, 1)}); }},
    {"max", 2, -1,
     [](auto& in, auto& of) -> Wide { return std::max({in.operand(of, 0), in.operand(of, 1)}); }},
    {"abs", 1, -1, magnitude},
    {"pow", 2, -1, power},
    {"log2", 1, -1, logarithm},
    {"sqrt", 1, -1, square_root},
    {"along", 2, -1, neighbour<true>},
    {"offset", Operation::any_number, -1, neighbour<false>},
    {"coordinate", 1, -1, of_axis<&Grid::coordinates, 0>},
    {"extent", 1, -1, of_axis<&Grid::extents, 1>},
    {"wraps", 1, -1, of_axis<&Grid::wraps, 0>},
    {"axes", 0, -1, [](auto& in, auto& of) -> Wide { return grid_of(in, of).axes; }}};

}  // namespace

std::span<const Operation> operations() { return all_operations; }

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
  if (!expression.operation) return expression.is_variable ? variable(expression.value) : expression.value;
  return checked(expression, expression.operation->apply(*this, expression));
}

int64_t Evaluator::checked(const Expression& expression, Wide result) const {
  if (result != static_cast<int64_t>(result))
    fail(expression.at, "overflow: the result does not fit in 64 bits");
  return static_cast<int64_t>(result);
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
  const int64_t limit = value(bound.limits[0]);
  if (bound.relation.empty()) return {limit, bound.limits.size() == 2 ? value(bound.limits[1]) : limit};
  const int beyond = bound.relation.ends_with('=') ? 0 : 1;
  if (bound.relation[0] == '<') return {.high = checked(bound.limits[0], Wide{limit} - beyond)};
  return {.low = checked(bound.limits[0], Wide{limit} + beyond)};
}

}  // namespace rankscope::patterns
