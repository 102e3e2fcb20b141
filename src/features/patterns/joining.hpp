// Which lines of the program a built-in pattern may join into one instance.
#pragma once

#include "features/patterns/scanner.hpp"

namespace rankscope::patterns {

/// A variant on a group, and what it has found so far.
struct Contender : Scanner {
  using Scanner::Scanner;

  const Pattern* pattern = nullptr;
  bool is_bound = false;                            ///< by the rules for lines
  std::map<std::vector<uint32_t>, uint32_t> found;  ///< each of its `Placed`, by the lines of its slots
  std::set<uint32_t> barred;                        ///< lines that it may take alone, but not join to others
  bool is_put_off = false;                          ///< it may need another turn
  int64_t patience = 0;                             ///< how many more wrong instances it will pass over
};

/// A pattern has to take three quarters of what a line sends.
inline bool is_enough(int64_t taken, int64_t all) { return 4 * taken >= 3 * all; }

/// Those with no known place in the code do not count.
int64_t count_lines(const EventGraph& graph, const LineCounts& lines);

/// What the group's ranks still send. Of a pair only to each other, since a line may serve each pair in turn.
LineCounts free_around(const Layout& layout);

// These go by what was free before the contenders began.

/// Bars the lines that send too much elsewhere, which counts alone show. False if it can have no instance.
bool bar_lines_ahead(Contender& one);

/// Bars the lines that the variants of a pattern have joined to others, though they leave over a quarter of
/// their messages. A wrong line can rob a right one, so only those with most left are barred. False if none
/// is.
bool bar_lines(const std::vector<Contender*>& contenders);

/// Passes over the instance that it has just found, if that joins lines which do not belong together.
bool refuse_misjoined(Contender& one, const LineCounts& lines);

/// Whether it has a few instances, which are under a quarter of what a line sends between the same ranks. A
/// variant that is steady on other lines may well have a line for a special case, so there that must hold for
/// each.
bool is_chance(const Contender& one, const Placed& placed);

/// Gives up those of the `Placed` from `chosen` on that are only pieces of an exchange, or that chance could
/// have made.
void drop_fragments(Claims& claims, size_t chosen);

}  // namespace rankscope::patterns
