// How to mend a fault of I/O, in the terms of the interface that the user calls at a site.
#pragma once

#include "trace/model/io_calls.hpp"

namespace rankscope::io {

std::string advise_larger_requests(const Trace& trace, SiteId site, resources::IoLayer layer);
std::string advise_collective(const Trace& trace, SiteId site, bool reads);

}  // namespace rankscope::io
