// Finds the instances of patterns in an event graph. docs/architecture.md gives the rules.
#pragma once

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>
#include <set>

#include "features/patterns/event_graph.hpp"
#include "features/patterns/language/language.hpp"

namespace rankscope::patterns {

/// A set of ranks on which patterns are tried.
struct Group {
  CommId communicator;     ///< of its messages
  std::vector<int> ranks;  ///< by place

  auto operator<=>(const Group&) const = default;
  /// Larger ones go first, and then those whose places follow the ranks.
  std::tuple<int64_t, CommId, bool, const std::vector<int>&> precedence() const {
    return {-std::ssize(ranks), communicator, !std::ranges::is_sorted(ranks), ranks};
  }
};

/// Each once, by precedence. With `owners`, only the items that have none count.
std::vector<Group> find_groups(const EventGraph& graph, std::span<const InstanceId> owners = {});

/// Whole communicators in each order in which one line passes free messages around them, between two
/// collectives.
std::vector<Group> find_circles(const EventGraph& graph, std::span<const InstanceId> owners);

/// Those between the group's ranks, on its communicator.
std::vector<const Channel*> channels_within(const EventGraph& graph, const Group& group);

/// How many messages each line has.
using LineCounts =
    boost::container::flat_map<uint32_t, int64_t, std::less<>,
                               boost::container::small_vector<std::pair<uint32_t, int64_t>, 1>>;

/// For each slot of a reference, an item, or `absent`.
using Positions = std::vector<uint32_t>;
constexpr uint32_t absent = ItemId::none;

/// The first and last step of some events of one rank.
struct Stretch {
  uint32_t first = UINT32_MAX, last = 0;

  void add(uint32_t step) { *this = {std::min(first, step), std::max(last, step)}; }
  bool holds(uint32_t step) const { return first <= step && step <= last; }
  int64_t length() const { return first > last ? 0 : int64_t{last} - first + 1; }
};

/// A variant of a pattern on one group, with a line for each of its messages. Its instances are fellows.
struct Placed {
  const Pattern* pattern = nullptr;
  std::vector<Parameter> parameters;
  std::vector<int> ranks;            ///< by place
  std::vector<const Pattern*> also;  ///< others that fit the same messages
  Positions model;                   ///< a whole instance, if there is one
  LineCounts lines;                  ///< the most that an instance has
  int64_t count = 0;                 ///< of instances
  bool owns_lines = false;           ///< the user chose it, and its lines send nothing else
  bool is_chance = false;            ///< they are few, and their lines mostly send something else
};

struct Instance {
  uint32_t placed : 31 = 0;  ///< an index of `Matches::placed`
  bool broken : 1 = false;
  ItemId first;  ///< the item of its first slot, or the first that it has
};

struct Break {
  enum class Kind : uint8_t { missing, extra, misdirected };

  Kind kind{};
  InstanceId instance;                ///< for a stray message between two instances, the earlier one
  int source = -1, destination = -1;  ///< -1 for a collective
  int intended = -1;                  ///< where a misdirected message should have gone
  ItemId item;                        ///< for a missing one, the same message of a whole instance, if any
  Stretch when;                       ///< in which the source could have sent a missing one

  const char* name() const {
    return std::array{"missing", "extra", "misdirected"}[static_cast<size_t>(kind)];
  }
};

struct Matches {
  std::vector<Placed> placed;
  std::vector<Instance> instances;
  std::vector<Break> breaks;
  std::set<std::string> too_large;  ///< built-in patterns that passed a limit on some group
  std::vector<InstanceId> owners;   ///< for each item of the graph

  bool has(const Wanted& wanted) const {
    return std::ranges::any_of(placed,
                               [&](const Placed& one) { return one.count > 0 && meets(one, wanted); });
  }
  static bool meets(const Placed& one, const Wanted& wanted) {
    return one.pattern == wanted.pattern &&
           wanted.accepts(static_cast<int>(one.ranks.size()), one.parameters);
  }
};

struct SearchOptions {
  // In the order in which they choose.
  std::vector<Wanted> expected;
  std::vector<Wanted> own;
  std::vector<Wanted> others;    ///< only these need whole instances around a broken one
  uint32_t gap = 8;              ///< unrelated events that one rank may have within an instance
  bool drops_fragments = false;  ///< only the whole library can tell that a line is irregular
};

/// The user's patterns first, and then the built-in ones.
SearchOptions whole_library(const Library& library);

/// The result points into the library.
Matches search(const EventGraph& graph, const SearchOptions& options);

}  // namespace rankscope::patterns
