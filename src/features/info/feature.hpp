// What a trace holds, and whether it is whole.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command info_command();

namespace server {
std::string answer_trace(const Query& query);
std::string answer_value(const Query& query);
}  // namespace server

inline Feature info_feature() {
  return {.commands = {info_command},
          .routes = {{"trace", server::answer_trace}, {"value", server::answer_value}}};
}

}  // namespace rankscope
