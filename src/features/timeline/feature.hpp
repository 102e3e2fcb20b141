// The viewer's timeline, at any zoom, and its search.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

namespace server {
std::string answer_tile(const Query& query);
std::string answer_detail(const Query& query);
std::string answer_phases(const Query& query);
std::string answer_counter(const Query& query);
std::string answer_path(const Query& query);
std::string answer_search(const Query& query);
std::string answer_groups(const Query& query);
}  // namespace server

inline Feature timeline_feature() {
  return {.routes = {{.name = "tile", .answer = server::answer_tile, .is_binary = true},
                     {.name = "detail", .answer = server::answer_detail, .takes_body = true},
                     {"phases", server::answer_phases},
                     {"counter", server::answer_counter},
                     {"path", server::answer_path},
                     {"search", server::answer_search},
                     {"groups", server::answer_groups}}};
}

}  // namespace rankscope
