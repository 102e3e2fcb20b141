// Where a thread was last seen, in words.
#pragma once

#include <string>

#include "engine/waits/positions.hpp"

namespace rankscope {

/// "read from load (in.c:12) on /data/mesh", or "" if the thread is in no call outside MPI-IO.
std::string describe_open_io(const Trace& trace, const Position& position);

/// "to rank 1, tag 7, 4.00 kB".
std::string describe_operation(const Trace& trace, const Envelope& envelope);

/// The arguments of the call, such as "from rank 2, tag 7, and 3 more operations".
std::string describe_arguments(const Trace& trace, const Position& position);

/// "in MPI_Recv from main (a.c:12)", "computing after …", "finished".
std::string describe_position(const Trace& trace, const Position& position);

}  // namespace rankscope
