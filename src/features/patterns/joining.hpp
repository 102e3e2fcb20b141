// Which lines of the program a built-in pattern may join into one instance.
#pragma once

#include "features/patterns/mending.hpp"
#include "features/patterns/scanner.hpp"

namespace rankscope::patterns {

/// A variant on a group, and what it has found so far.
struct Contender {
  const Pattern* pattern = nullptr;
  std::vector<Parameter> parameters;
  std::unique_ptr<Scanner> scanner;
  std::vector<Trip> trips;
  std::set<uint32_t> barred;  ///< lines that it may take alone, but not join to others
  size_t refusals = 0;
  bool is_put_off = false;
};

/// The owner of the items of trips. No instance has that number.
constexpr InstanceId on_trial(InstanceId::none - 1);

inline bool is_unsettled(const Claims& claims, uint32_t item) {
  return claims.is_free(item) || claims.matches.owners[item] == on_trial;
}

/// The traffic that the trips of some contenders draw on.
struct Sources {
  Sources(const EventGraph& events, const std::vector<const Contender*>& contenders);

  bool has(const Channel& channel, uint32_t item) const {
    return lines.contains(graph.items[item].site) &&
           (!tag || graph.envelope(channel, graph.items[item]).tag == *tag);
  }

  const EventGraph& graph;
  LineCounts lines;  ///< of the trips
  std::optional<int32_t>
      tag;  ///< if they have only one: a routine often serves several exchanges, each with a tag
};

/// Up to three. Messages with no known place in the code do not count.
size_t count_lines(const EventGraph& graph, const std::vector<uint32_t>& items);

/// Bars the lines that send too much elsewhere, which counts alone show. False if it can then have no
/// instance.
bool bar_lines_ahead(Contender& one);

/// Bars the lines that the variants of a pattern have joined to others, though they leave over a quarter of
/// their messages. A wrong line can rob a right one, so only those with most left are barred, unless `all`.
/// False if none is.
bool bar_lines(const std::vector<Contender*>& contenders, bool all);

/// Whether it has only a few trips, and those are under a quarter of what a line sends between the same
/// ranks.
bool takes_little(const Contender& one);

bool joins_barred(const Contender& one, const std::vector<uint32_t>& items);

/// Passes over the instance that its scanner has just found, if that joins lines which do not belong
/// together.
bool refuse_misjoined(Contender& one);

}  // namespace rankscope::patterns
