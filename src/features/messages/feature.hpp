// Who sent how much to whom.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command messages_command();

namespace server {
std::string answer_matrix(const Query& query);
}  // namespace server

inline Feature messages_feature() {
  return {.commands = {messages_command}, .routes = {{"matrix", server::answer_matrix}}};
}

}  // namespace rankscope
