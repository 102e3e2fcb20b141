// Sorting a table scrambles the rows that have the same time, so their order is worked out from the calls.
#pragma once

#include "interchange/common/track.hpp"

namespace rankscope::csv {

/// Sorts one thread's marks so that calls nest. Marks that are in order of time keep their order, unless
/// only another makes them nest.
void order_marks(std::span<Mark> marks);

}  // namespace rankscope::csv
