// Items of cost, in words and as groups.
#pragma once

#include "engine/delays/charges.hpp"

namespace rankscope {

/// The items of all ranks, largest first.
std::vector<Item> all_items(const Timelines& timelines, const std::vector<Charges>& by_rank);

/// The sampled line; else the MPI call or region; else the call that ends the interval.
const Location& location_of(const Trace& trace, const Item& item);

/// The function that the time is spent in, if that is known.
std::string function_of(const Trace& trace, const Item& item);

/// "refine (mesh.c:210)", "MPI_Send from swap (halo.c:8)", or "the code between … and …".
std::string describe_item(const Trace& trace, const Item& item);

/// "computation", "io", "paging", "mpi" or "waiting".
std::string_view kind_of(const Trace& trace, const Item& item);

/// Equal for the lines of one function, and for one activity, on any rank.
std::string group_of(const Trace& trace, const Item& item);

}  // namespace rankscope
