// Rhythms that go together, and what one level is to another.
#pragma once

#include "engine/loops/rhythm.hpp"

namespace rankscope {

/// Rhythms that take turns strictly, as the statements of one block do.
struct Level {
  std::vector<Rhythm> members;  ///< the first has the block's own count

  const Rhythm& leader() const { return members.front(); }
  size_t size() const { return leader().size(); }
};

/// Rarest first. Of two that differ only in a few trips, one is left out.
std::vector<Level> group_into_levels(const CallSequence& sequence, std::vector<Rhythm> rhythms);

/// How many of `inner` lie between each two of `outer`, the later one included.
Places counts_between(const Places& outer, const Places& inner);

/// The n if `outer` comes at every n-th of `inner`, as with `step % n`, and else 0.
size_t period_in(const Places& outer, const Places& inner);

/// Do many trips have as many calls as the one before, or as the one before that?
bool is_steady(const Places& places);

/// The share of all calls by which those trips of `inner` that hold one of `outer` differ from the others.
double extra_share(const CallSequence& sequence, const Rhythm& outer, const Rhythm& inner);

/// What is at the top of a loop comes before the first of the work within, and not after the last.
struct Ends {
  bool opens = false, closes = false;
};
/// `work` is the commonest thing within, and `inner` the next loop.
Ends ends_of(const Level& level, const Rhythm& work, const Rhythm& inner);

}  // namespace rankscope
