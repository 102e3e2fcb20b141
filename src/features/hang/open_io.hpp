// The I/O call in which a thread was last seen.
#pragma once

#include "engine/waits/positions.hpp"

namespace rankscope {

/// "read from load (in.c:12) on /data/mesh", or "" if the thread is in no call outside MPI-IO.
std::string describe_open_io(const Trace& trace, const Position& position);

/// The site of that call and when it began.
std::optional<std::pair<SiteId, Time>> find_open_io(const Trace& trace, const Position& position);

}  // namespace rankscope
