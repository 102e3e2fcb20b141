// What the places of a group do, before their sends and receives are paired.
#pragma once

#include "features/patterns/language/syntax.hpp"

namespace rankscope::patterns {

/// A statement to blame, and why. Cheap to note; its text is made only if it is shown.
struct Refusal {
  const Definition* definition = nullptr;
  uint32_t at = 0;
  std::string_view cause;
  int place = nothing, peer = nothing;
};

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

}  // namespace rankscope::patterns
