// Pairs sends with receives. Messages with the same ranks, communicator and tag never overtake each
// other, so the nth send on a channel meets the nth receive that was posted for it.
#pragma once

#include "trace/link/channels.hpp"

namespace rankscope {

void match_messages(Trace& trace, const std::vector<Channels>& channels);

}  // namespace rankscope
