// Parts of a trace as cells and phrases.
#pragma once

#include "base/parallel.hpp"
#include "report/report.hpp"
#include "trace/model/selection.hpp"

namespace rankscope {

inline const Field site_field{"site", Unit::site};
inline const Field caller_field{"caller", Unit::function};

inline Cell site_cell(const Location& location) { return location.site(); }
inline Cell caller_cell(const Location& location) { return text_or_null(location.caller); }

/// Where the function around the site was called, if call paths were recorded.
Cell called_from_cell(const Trace& trace, SiteId site);

/// Null unless it is a rank of this job.
inline Cell peer_cell(int32_t peer) { return peer >= 0 ? Cell(peer) : Cell(); }

/// "exchange (halo.c:88)", or what is known of that; "" if nothing is.
std::string describe_location(const Location& location);

/// "MPI_Waitall from exchange (halo.c:88)".
std::string describe_site(const Trace& trace, SiteId site);

void set_place(Finding& finding, const Location& location);

/// Orders sites by name and place, where their ids would depend on the order of reading.
bool site_before(const Trace& trace, SiteId a, SiteId b);

/// `work(number, rank)` for each selected rank, in parallel.
template <class Work>
auto map_ranks(const Trace& trace, const Selection& selection, const Work& work) {
  return map_in_parallel(selection.ranks().size(), [&](size_t index) {
    const int number = selection.ranks()[index];
    return work(number, trace.ranks[number]);
  });
}

}  // namespace rankscope
