// The statements at which the interpreter has a choice: `param`, `either` and `grid`.
#include <fmt/core.h>

#include <algorithm>

#include "features/patterns/language/interpreter.hpp"

namespace rankscope::patterns {

uint64_t Interpreter::key_of(const Statement& statement, int axis) const {
  const uint64_t key = (evaluator_.frame.chain ^ (uint64_t{statement.at} << 4 | axis)) * 0x9E3779B97F4A7C15;
  return key ^ key >> 32;
}

/// `offer` is called only when the choice is new. Null if it offers nothing.
template <class Offer>
const Choice* Interpreter::choose(const Statement& statement, Choice::Kind kind, int axis, Offer offer) {
  constexpr size_t most_choices = 128;
  evaluator_.spend(2 + choices_->size() / 4, statement.at);
  const uint64_t key = key_of(statement, axis);
  if (Choice* known = choices_->find(key)) {
    if (!known->definition) *known = {key, kind, evaluator_.frame.definition, &statement, axis, known->value};
    return known;
  }
  if (choices_->size() == most_choices)
    evaluator_.fail(statement.at,
                    fmt::format("'{}' has more than {} choices", definition_.name, most_choices));
  offer();
  return choices_->open({key, kind, evaluator_.frame.definition, &statement, axis});
}

const Interpreter::Given* Interpreter::given(const Statement& statement, std::string_view name) {
  for (auto each = given_.rbegin(); each != given_.rend(); ++each) {
    const Argument& argument = *each->argument;
    evaluator_.spend(1 + argument.targets.size() / 4, statement.at);
    if (std::ranges::count(argument.targets, &statement) != 0 && argument.name == name) return &*each;
  }
  return nullptr;
}

bool Interpreter::run_param(const Statement& statement) {
  if (const Given* argument = given(statement, statement.name)) {
    evaluator_.variable(statement.slot) = argument->value;
    return true;
  }
  const Choice* choice = choose(statement, Choice::Kind::param, 0, [&] {
    for (const Interval& item : statement.values)
      if (const std::optional<Progression> values = evaluator_.progression(item)) choices_->offer(*values);
  });
  if (!choice) return refuse(statement, "this parameter has no value");
  evaluator_.variable(statement.slot) = choice->value;
  return true;
}

bool Interpreter::run_either(const Statement& statement, Order& order) {
  const Choice* choice = choose(statement, Choice::Kind::alternative, 0,
                                [&] { choices_->offer({0, std::ssize(statement.bodies) - 1}); });
  return run_unit(statement.bodies.at(choice->value), order);
}

bool Interpreter::run_grid(const Statement& statement) {
  const int64_t axes = evaluator_.value(*statement.value);
  if (axes < 1 || axes > most_axes)
    evaluator_.fail(statement.value->at, fmt::format("a grid has 1 to {} axes, not {}", most_axes, axes));
  Grid& grid = *own_grid_;
  grid.places = evaluator_.frame.places;
  grid.axes = axes;
  if (!choose_shape(statement, grid)) return refuse(statement, "the group does not form such a grid");

  const int64_t all = (1 << axes) - 1;
  int64_t periodic = statement.periodic.value_or(false) ? all : 0;  // a bit for each axis, the last lowest
  if (const Given* argument = given(statement, "periodic"))
    periodic = argument->value != 0 ? all : 0;
  else if (!statement.periodic)
    periodic = choose(statement, Choice::Kind::periodic, axes, [&] { choices_->offer({all, 0, -1}); })->value;

  int rest = evaluator_.frame.me;
  for (int axis = axes - 1; axis >= 0; --axis) {
    grid.coordinates[axis] = rest % grid.extents[axis];
    rest /= grid.extents[axis];
    grid.wraps[axis] = periodic >> (axes - 1 - axis) & 1;
  }
  evaluator_.frame.grid = &grid;
  return true;
}

bool Interpreter::choose_shape(const Statement& statement, Grid& grid) {
  const Given* argument = given(statement, "shape");
  const std::vector<int> told =
      argument ? parse_shape(argument->argument->value.spelling) : std::vector<int>();
  if (argument) {
    evaluator_.spend(argument->argument->value.spelling.size() * 8, statement.at);
    if (std::ssize(told) != grid.axes) return false;
  }

  int rest = grid.places.size;
  for (int axis = 0; axis < grid.axes; ++axis) {
    int& extent = grid.extents[axis];
    if (argument) {
      extent = told[axis];
    } else {
      const Choice* choice = choose(statement, Choice::Kind::extent, axis,
                                    [&] { offer_extents(statement, rest, axis == grid.axes - 1); });
      if (!choice) return false;
      extent = choice->value;
    }
    if (extent < 2 || rest % extent != 0) return false;
    rest /= extent;
  }
  return rest == 1;
}

/// The divisors of `places`, rising, that leave something for the axes to come.
void Interpreter::offer_extents(const Statement& statement, int places, bool is_last) {
  if (is_last) return choices_->offer({places, places});
  int small = 2;
  for (; int64_t{small} * small < places; ++small)
    if (places % small == 0) choices_->offer({small, small});
  evaluator_.spend(2 * small, statement.at);
  for (; small >= 2; --small)
    if (places % small == 0 && small <= places / small) choices_->offer({places / small, places / small});
}

}  // namespace rankscope::patterns
