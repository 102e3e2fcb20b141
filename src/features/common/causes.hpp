// Delays as findings and as tables.
#pragma once

#include "engine/delays/delays.hpp"
#include "features/common/command.hpp"

namespace rankscope {

/// The delays in one function or interval, on all ranks.
struct Cause {
  Finding finding;
  std::map<std::pair<uint32_t, WaitKind>, Time>
      symptoms;  ///< the waits, by site, that lead back to its ranks
  Item largest;
  bool is_asleep = false;

  /// Is over half of that waiting of the sort that `is_meant(site, kind)` picks?
  template <class Test>
  bool shows_mostly(const Test& is_meant) const {
    Time balance = 0;
    for (const auto& [key, time] : symptoms)
      balance += is_meant(SiteId(key.first), key.second) ? time : -time;
    return balance > 0;
  }
  bool shows_mostly_as(WaitKind meant) const {
    return shows_mostly([&](SiteId, WaitKind kind) { return kind == meant; });
  }
};

/// The items of the selected delays.
std::vector<Item> delay_items(const Run& run);

/// The significant causes, costliest first. `items` are those of `delay_items`.
std::vector<Cause> find_causes(const Run& run, const std::vector<Item>& items);
/// The same for the waits between ranks alone.
std::vector<Cause> find_causes_between_ranks(const Run& run);

Table causes_table(const Trace& trace, std::span<const Item> items);

/// The rows of that table whose `kind` is this, such as "paging", under the name `caused_waits`. They are
/// the selected ranks' delays, whoever waited. It is left empty if the request is for another table alone.
Table caused_waits(const Request& request, std::string_view kind);

double total_of(std::span<const Item> items);
/// A table of items with no rows yet, and a row for it. `more` stands after the share.
Table item_table(const char* name, const char* title, std::initializer_list<Field> more);
Row item_row(const Trace& trace, const Item& item, double total, std::initializer_list<Cell> more);

}  // namespace rankscope
