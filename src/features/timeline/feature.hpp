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
std::string answer_call(const Query& query);
std::string answer_marks(const Query& query);
std::string answer_loops(const Query& query);
std::string answer_trip(const Query& query);
std::string answer_longest(const Query& query);
std::string answer_instance(const Query& query);
}  // namespace server

inline Feature timeline_feature() {
  return {.routes = {{.name = "tile", .answer = server::answer_tile, .is_binary = true},
                     {"detail", server::answer_detail},
                     {"phases", server::answer_phases},
                     {"counter", server::answer_counter},
                     {"path", server::answer_path},
                     {"search", server::answer_search},
                     {"groups", server::answer_groups},
                     {"call", server::answer_call},
                     {"marks", server::answer_marks},
                     {"loops", server::answer_loops},
                     {"trip", server::answer_trip},
                     {"longest", server::answer_longest},
                     {"instance", server::answer_instance}}};
}

}  // namespace rankscope
