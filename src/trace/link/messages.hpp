// Pairs sends with receives. Messages with the same ranks, communicator and tag never overtake each
// other, so the nth send on a channel meets the nth receive that was posted for it.
#pragma once

#include "trace/link/channels.hpp"

namespace rankscope {

void match_messages(Trace& trace, const std::vector<Channels>& channels);

/// A matched probe posts its receive, but a large message moves only once MPI_Mrecv or MPI_Imrecv has named a
/// buffer. This adds that dependency to the sends that were still blocked then. Clocks must be corrected.
void add_matched_receives(Trace& trace);

}  // namespace rankscope
