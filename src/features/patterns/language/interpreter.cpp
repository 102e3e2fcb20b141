#include "features/patterns/language/interpreter.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"

namespace rankscope::patterns {
namespace {

using Kind = Statement::Kind;

constexpr int64_t steps_per_event = 4;

}  // namespace

// Built-in patterns are known to end, and need more where thousands of ranks all talk to one another.
Interpreter::Interpreter(const Pattern& pattern, const Possible& possible)
    : definition_(*pattern.definition),
      possible_(possible),
      evaluator_(pattern.is_builtin ? 1'000'000'000 : 100'000'000),
      most_nodes_(pattern.is_builtin ? 20'000'000 : 4'000'000) {}

bool Interpreter::run(int size, int place, Choices& choices, Draft* draft) {
  choices_ = &choices;
  draft_ = draft;
  size_ = size;
  place_ = place;
  part_ = nothing;
  weight_ = 0;
  given_.clear();
  ends_.clear();
  evaluator_.frame = {.definition = &definition_, .places = {.size = size}, .me = place};
  evaluator_.reserve_variables();
  spend(steps_per_event);
  if (draft) {
    if (size > most_nodes_)
      evaluator_.fail(definition_.at,
                      fmt::format("a group may have at most {} places", show_count(most_nodes_)));
    draft->places.emplace_back();
  }

  Grid grid;
  own_grid_ = &grid;
  Order order;
  const bool ran = run_body(definition_.body, order);
  own_grid_ = nullptr;
  return ran;
}

bool Interpreter::refuse(const Statement& statement, std::string_view cause) {
  refusal_ = {evaluator_.frame.definition, statement.at, cause};
  return false;
}

bool Interpreter::run_body(const Body& body, Order& order) {
  for (const Statement& statement : body)
    if (!run_statement(statement, order)) return false;
  return true;
}

bool Interpreter::run_unit(const Body& body, Order& order) {
  Order inner{order.after};
  if (!run_body(body, inner)) return false;
  finish(inner.after, order);
  return true;
}

bool Interpreter::run_statement(const Statement& statement, Order& order) {
  evaluator_.spend(1, statement.at);
  switch (statement.kind) {
    case Kind::send:
    case Kind::receive:
      return run_message(statement, order);
    case Kind::collective:
      return run_collective(statement, order);
    case Kind::param:
      return run_param(statement);
    case Kind::grid:
      return run_grid(statement);
    case Kind::let:
      evaluator_.variable(statement.slot) = evaluator_.value(*statement.value);
      return true;
    case Kind::require:
      return evaluator_.value(*statement.value) != 0 || refuse(statement, "this 'require' is not met");
    case Kind::branch:
      return run_body(statement.bodies[evaluator_.value(*statement.value) != 0 ? 0 : 1], order);
    case Kind::loop:
      return run_loop(statement, order);
    case Kind::any_order:
      return run_any_order(statement, order);
    case Kind::in_order:
      return run_unit(statement.bodies[0], order);
    case Kind::either:
      return run_either(statement, order);
    case Kind::repeat:
      return run_repeat(statement, order);
    case Kind::use:
      return run_use(statement, order);
  }
  return false;
}

bool Interpreter::run_message(const Statement& statement, Order& order) {
  const Subgroup& places = evaluator_.frame.places;
  const int64_t named = evaluator_.value(*statement.value);
  if (!places.holds(named)) return true;
  const int peer = places.to_whole(named);
  const bool sends = statement.kind == Kind::send;
  const Condition condition = evaluator_.condition(statement);
  if (part_ == nothing && possible_ && !possible_(sends ? place_ : peer, sends ? peer : place_, condition))
    return refuse(statement, "the trace has no such message");
  add_event(statement, sends ? Node::Kind::send : Node::Kind::receive, peer, condition, order);
  return true;
}

bool Interpreter::run_collective(const Statement& statement, Order& order) {
  const Subgroup& places = evaluator_.frame.places;
  if (places.size != size_)
    evaluator_.fail(statement.at, "a collective needs the whole group, but 'use ... on' runs it on a part");
  Condition condition = evaluator_.condition(statement);
  if (statement.value) {
    const int64_t root = evaluator_.value(*statement.value);
    if (!places.holds(root)) return refuse(statement, "the root is outside the group");
    condition.root = places.to_whole(root);
  }
  add_event(statement, Node::Kind::collective, nothing, condition, order);
  return true;
}

bool Interpreter::run_loop(const Statement& statement, Order& order) {
  for (const Interval& item : statement.values) {
    const std::optional<Progression> values = evaluator_.progression(item);
    if (!values) continue;
    for (int64_t value = values->first;; value += values->step) {
      evaluator_.spend(1, statement.at);
      evaluator_.variable(statement.slot) = value;
      if (!run_body(statement.bodies[0], order)) return false;
      if (value == values->last) break;
    }
  }
  return true;
}

bool Interpreter::run_any_order(const Statement& statement, Order& order) {
  const size_t first = ends_.size();
  Order inner{order.after, true};
  if (!run_body(statement.bodies[0], inner)) return false;
  if (ends_.size() == first) return true;
  int32_t last = ends_[first];
  for (size_t i = first + 1; i < ends_.size(); ++i)
    last = add_node(statement, {Node::Kind::join, last, ends_[i]});
  ends_.resize(first);
  finish(last, order);
  return true;
}

bool Interpreter::run_repeat(const Statement& statement, Order& order) {
  const Interval& repetitions = statement.values[0];
  const int64_t least = evaluator_.value(repetitions[0]);
  const int64_t most = statement.is_block ? evaluator_.value(repetitions[1]) : least;
  if (least < 0) evaluator_.fail(repetitions[0].at, fmt::format("a 'repeat' cannot run {} times", least));
  if (most < least) return refuse(statement, "this range of repetitions is empty");

  Order inner{order.after};
  for (int64_t repetition = 0; repetition < least; ++repetition) {
    evaluator_.spend(1, statement.at);
    if (!run_body(statement.bodies[0], inner)) return false;
  }
  if (most > least) {
    part_ = draft_ ? draft_->parts.size() : 0;
    if (draft_) draft_->parts.push_back({place_, most == INT64_MAX ? most : most - least});
    const int32_t before = inner.after;
    if (!run_body(statement.bodies[0], inner)) return false;
    if (draft_ && inner.after == before) draft_->parts.pop_back();
    part_ = nothing;
  }
  finish(inner.after, order);
  return true;
}

bool Interpreter::run_use(const Statement& statement, Order& order) {
  const Frame outer = evaluator_.frame;
  Frame inner{statement.used.get(), key_of(statement), outer.base + outer.definition->slots,
              outer.places,         outer.me,          outer.grid};
  if (!statement.values.empty()) {
    const std::optional<Progression> on = evaluator_.progression(statement.values[0]);
    if (!on) return true;
    if (!outer.places.holds(on->first) || !outer.places.holds(on->last))
      return refuse(statement, "these places reach outside the group");
    const int64_t step = on->first == on->last ? 1 : on->step;
    inner.places = {outer.places.to_whole(on->first), outer.places.step * step,
                    (on->last - on->first) / step + 1};
    inner.me = inner.places.from_whole(place_);
    if (inner.me == nothing) return true;
  }

  const size_t given_before = given_.size();
  for (const Argument& argument : statement.arguments)
    given_.push_back({&argument, evaluator_.value(argument.value)});
  evaluator_.spend(steps_per_event, statement.at);
  Grid grid;
  Grid* const outer_grid = std::exchange(own_grid_, &grid);
  evaluator_.frame = inner;
  evaluator_.reserve_variables();
  const bool ran = run_unit(statement.used->body, order);
  evaluator_.frame = outer;
  own_grid_ = outer_grid;
  given_.resize(given_before);
  return ran;
}

void Interpreter::add_event(const Statement& statement, Node::Kind kind, int peer, const Condition& condition,
                            Order& order) {
  evaluator_.spend(steps_per_event, statement.at);
  weight_ += part_ == nothing && kind != Node::Kind::receive;
  if (!draft_) return;
  const int32_t node = add_node(statement, {kind, order.after});
  std::vector<Condition>& conditions = draft_->conditions;
  if (conditions.empty() || conditions.back() != condition) conditions.push_back(condition);
  draft_->events.push_back({place_, node, peer, part_, static_cast<uint32_t>(conditions.size() - 1),
                            statement.at, evaluator_.frame.definition});
  finish(node, order);
}

int32_t Interpreter::add_node(const Statement& statement, Node node) {
  if (++draft_->nodes > most_nodes_)
    evaluator_.fail(statement.at, fmt::format("'{}' has more than {} events on this group", definition_.name,
                                              show_count(most_nodes_)));
  draft_->places.back().push_back(node);
  return draft_->places.back().size() - 1;
}

void Interpreter::finish(int32_t last, Order& order) {
  if (!order.is_any)
    order.after = last;
  else if (last != order.after)
    ends_.push_back(last);
}

}  // namespace rankscope::patterns
