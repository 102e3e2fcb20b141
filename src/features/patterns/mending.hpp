// Reads the messages of a variant's lines trip by trip, and names those that keep a trip from being whole.
#pragma once

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

/// An instance that is not final yet.
struct Trip {
  std::vector<uint32_t> items;  ///< by slot, if it is whole and the pattern has no blocks
  ItemId first;                 ///< as in `Instance`
  std::vector<Break> breaks;
};

struct Terms {
  uint32_t gap = 0;
  bool was_chosen = false;    ///< by the user, so that a break needs no whole trips to differ from
  bool takes_little = false;  ///< else a variant that would is put off
  bool joins_any_lines = false;
};

/// All the trips, whole and broken, that the usable items make. `known` are whole ones at which to take up
/// the reading again after other traffic. Empty if the breaks are too many to be faults.
std::vector<Trip> mend(const Layout& layout, const std::vector<Trip>& known,
                       const std::function<bool(uint32_t item)>& is_usable, const Terms& terms);

}  // namespace rankscope::patterns
