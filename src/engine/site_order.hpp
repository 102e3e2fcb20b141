// An order of sites by name and place. That of their ids would depend on the order of reading.
#pragma once

#include <tuple>

#include "trace/model/trace.hpp"

namespace rankscope {

inline bool site_before(const Trace& trace, SiteId a, SiteId b) {
  return std::tie(trace.location_of(a), trace.function_of(a).name, a) <
         std::tie(trace.location_of(b), trace.function_of(b).name, b);
}

}  // namespace rankscope
