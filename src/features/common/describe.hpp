// Parts of a trace as cells and phrases.
#pragma once

#include "report/report.hpp"
#include "trace/model/selection.hpp"

namespace rankscope {

inline const Field site_field{"site", Unit::site};
inline const Field caller_field{"caller", Unit::function};

inline Cell site_cell(const Location& location) { return location.site(); }
inline Cell caller_cell(const Location& location) { return text_or_null(location.caller); }

/// Where the function around the site, or a wrapper around that, was called, if that is known.
Cell called_from_cell(const Trace& trace, SiteId site);

inline const Field through_field{"through", Unit::function, 1};
/// The library's function that the user called, if a library made the call.
Cell through_cell(const Trace& trace, SiteId site);

/// Null unless it is a rank of this job.
inline Cell peer_cell(int32_t peer) { return peer >= 0 ? Cell(peer) : Cell(); }

/// "exchange (halo.c:88)", or what is known of that; "" if nothing is.
std::string describe_location(const Location& location);

/// "MPI_Waitall", or "MPI_File_write_at in H5Dwrite".
std::string describe_call(const Trace& trace, SiteId site);

/// "MPI_Waitall from exchange (halo.c:88)".
std::string describe_site(const Trace& trace, SiteId site);

void set_place(Finding& finding, const Location& location);

inline Cell share_cell(Time part, Time total) {
  return total > 0 ? Cell(seconds(part) / seconds(total)) : Cell();
}

/// What happened in the run, and the trace does not show.
Table unseen_table(const Trace& trace);

}  // namespace rankscope
