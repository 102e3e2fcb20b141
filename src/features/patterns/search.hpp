// Finds the instances of patterns in an event graph. docs/patterns.md gives the rules.
#pragma once

#include <set>

#include "features/patterns/event_graph.hpp"
#include "features/patterns/language/language.hpp"

namespace rankscope::patterns {

/// A variant of a pattern on one group.
struct Placed {
  const Pattern* pattern = nullptr;
  std::vector<Parameter> parameters;
  std::vector<int> ranks;            ///< by place
  std::vector<const Pattern*> also;  ///< others that fit the same messages
};

struct Instance {
  uint32_t placed = 0;  ///< an index of `Matches::placed`
  ItemId first;         ///< the item of its first slot; if it is broken, of a whole one like it
  bool broken = false;
};

struct Break {
  enum class Kind : uint8_t { missing, extra, misdirected };

  Kind kind{};
  InstanceId instance;                ///< for a stray message between two instances, the earlier one
  int source = -1, destination = -1;  ///< -1 for a collective
  int intended = -1;                  ///< where a misdirected message should have gone
  ItemId item;                        ///< for a missing one, the same message of a whole instance, if any
};

struct Matches {
  std::vector<Placed> placed;
  std::vector<Instance> instances;  ///< those of one `Placed` are in order, the broken ones apart
  std::vector<Break> breaks;
  std::set<std::string> too_large;  ///< built-in patterns that passed a limit on some group
  std::vector<InstanceId> owners;   ///< for each item of the graph
};

struct SearchOptions {
  // In the order in which they choose.
  std::vector<Wanted> expected;
  std::vector<Wanted> own;
  std::vector<Wanted> others;  ///< only these need whole instances around a broken one
  uint32_t gap = 8;            ///< unrelated events that one rank may have within an instance
  bool finds_breaks = true;    ///< of the `others`
};

/// The user's patterns first, and then the built-in ones.
SearchOptions whole_library(const Library& library);

/// The result points into the library.
Matches search(const EventGraph& graph, const SearchOptions& options);

}  // namespace rankscope::patterns
