// Source files in the viewer, with the cost of each line.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

namespace server {
std::string answer_source(const Query& query);
}  // namespace server

inline Feature source_feature() { return {.routes = {{"source", server::answer_source}}}; }

}  // namespace rankscope
