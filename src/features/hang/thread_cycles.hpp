// Threads that wait for other threads of their rank.
#pragma once

#include "engine/waits/standstill.hpp"

namespace rankscope {

/// From a position that is held by other threads on to those that hold it, for as long as they are stuck too.
/// It ends before a position would come again, or with one that is in MPI.
std::vector<size_t> follow_threads(const Standstill& all, size_t position);

/// Positions that wait for each other within one rank, with no part for MPI; empty if there are none.
std::vector<size_t> find_thread_cycle(const Standstill& all);

/// "thread 1 waits in pthread_join from ... for thread 2".
std::string describe_held(const Standstill& all, size_t position);

}  // namespace rankscope
