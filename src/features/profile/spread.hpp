// The least, the mean and the most of a time over ranks.
#pragma once

#include <map>

#include "report/report.hpp"
#include "trace/model/selection.hpp"

namespace rankscope {

struct Spread {
  Time least = INT64_MAX, most = 0;
  double sum = 0;
  size_t ranks = 0;

  /// Once for each rank that has any.
  void add(Time time) {
    *this = {std::min(least, time), std::max(most, time), sum + seconds(time), ranks + 1};
  }

  /// The other ranks, of `all`, count with no time.
  void add_cells(Row& row, size_t all) const {
    row.insert(row.end(), {ranks < all || ranks == 0 ? 0.0 : seconds(least),
                           sum / static_cast<double>(std::max<size_t>(all, 1)), seconds(most)});
  }
};

inline void add_spread_fields(Table& table) {
  table.fields.insert(table.fields.end(), {{"min_per_rank_s", Unit::seconds, 3},
                                           {"mean_per_rank_s", Unit::seconds, 4},
                                           {"max_per_rank_s", Unit::seconds, 1}});
}

/// Adds one rank's times, each to the spread of its key.
template <class Key>
void add_rank(std::map<Key, Spread>& spreads, const std::map<Key, Time>& times) {
  for (const auto& [key, time] : times) spreads[key].add(time);
}

inline size_t count_recorded(const Trace& trace, const Selection& selection) {
  return std::ranges::count_if(selection.ranks(),
                               [&](int rank) { return trace.ranks[rank].ending != Ending::missing; });
}

}  // namespace rankscope
