// Runs a pattern on one place at a time. Ruling a variant out neither throws nor allocates.
#pragma once

#include "features/patterns/language/evaluator.hpp"

namespace rankscope::patterns {

/// A statement to blame, and why. Cheap to note; its text is made only if it is shown.
struct Refusal {
  const Definition* definition = nullptr;
  uint32_t at = 0;
  std::string_view cause;
  int place = nothing, peer = nothing;
};

/// What the places of a group do, before their sends and receives are paired.
struct Draft {
  struct Event {
    int32_t place = 0, node = 0;
    int32_t peer = nothing;
    int32_t part = nothing;  ///< an index of `parts`
    uint32_t condition = 0;  ///< an index of `conditions`
    uint32_t at = 0;
    const Definition* definition = nullptr;
  };

  /// One place's run of an `optional` or `repeat`.
  struct Part {
    int32_t place = 0;
    int64_t most = 1;
  };

  std::vector<std::vector<Node>> places;
  std::vector<Event> events;  ///< by place, and then in the order of the text
  std::vector<Condition> conditions;
  std::vector<Part> parts;
  int64_t nodes = 0;
};

/// Pairs sends with receives and collectives with one another, and gathers the blocks. If that cannot be
/// done, `refusal` says why.
std::optional<Reference> link(Draft draft, Refusal& refusal);

/// All its runs share one budget of steps. An empty `possible` allows every message.
class Interpreter {
 public:
  Interpreter(const Pattern& pattern, const Possible& possible);

  /// False if the choices are ruled out. Those that it meets first are added, with their first value. With a
  /// draft, places must be run in order from 0.
  bool run(int size, int place, Choices& choices, Draft* draft = nullptr);

  /// The last run's sends and collectives outside blocks.
  int64_t weight() const { return weight_; }
  /// Why the last run gave false.
  const Refusal& refusal() const { return refusal_; }
  /// Charges work that was done elsewhere to the budget.
  void spend(int64_t steps) { evaluator_.spend(steps, definition_.at); }

 private:
  /// What the next event comes after. In any order that stays put, and the events gather in `ends_`.
  struct Order {
    int32_t after = nothing;
    bool is_any = false;
  };

  struct Given {
    const Argument* argument = nullptr;
    int64_t value = 0;
  };

  // These return false if the variant is ruled out.
  bool run_body(const Body& body, Order& order);
  bool run_unit(const Body& body, Order& order);
  bool run_statement(const Statement& statement, Order& order);
  bool run_message(const Statement& statement, Order& order);
  bool run_collective(const Statement& statement, Order& order);
  bool run_loop(const Statement& statement, Order& order);
  bool run_any_order(const Statement& statement, Order& order);
  bool run_repeat(const Statement& statement, Order& order);
  bool run_use(const Statement& statement, Order& order);
  bool refuse(const Statement& statement, std::string_view cause);

  // In choosing.cpp.
  bool run_param(const Statement& statement);
  bool run_either(const Statement& statement, Order& order);
  bool run_grid(const Statement& statement);
  bool choose_shape(const Statement& statement, Grid& grid);
  void offer_extents(const Statement& statement, int places, bool is_last);
  const Given* given(const Statement& statement, std::string_view name);
  template <class Offer>
  const Choice* choose(const Statement& statement, Choice::Kind kind, int axis, Offer offer);
  uint64_t key_of(const Statement& statement, int axis = 0) const;

  void add_event(const Statement& statement, Node::Kind kind, int peer, const Condition& condition,
                 Order& order);
  int32_t add_node(const Statement& statement, Node node);
  void finish(int32_t last, Order& order);

  const Definition& definition_;
  const Possible& possible_;
  Evaluator evaluator_;
  int64_t most_nodes_;
  Choices* choices_ = nullptr;
  Draft* draft_ = nullptr;
  int size_ = 0, place_ = 0;
  int32_t part_ = nothing;
  int64_t weight_ = 0;
  Grid* own_grid_ = nullptr;  ///< where the running pattern keeps a grid that it declares
  std::vector<Given> given_;
  std::vector<int32_t> ends_;
  Refusal refusal_;
};

}  // namespace rankscope::patterns
