// A run read as known patterns of communication.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command patterns_command();

/// Those that take at least 1% of the ranks' time; costliest first.
std::vector<Finding> find_hand_written_collectives(const Run& run);

namespace server {
std::string answer_instances(const Query& query);
std::string answer_library(const Query& query);
/// Which instance of a pattern each event belongs to.
Object describe_owners(const Query& query, const ShownEvents& shown);
}  // namespace server

inline Feature patterns_feature() {
  return {.commands = {patterns_command},
          .routes = {{"instances", server::answer_instances}, {"library", server::answer_library}},
          .detail_layers = {{"patterns", server::describe_owners}},
          .faults = find_hand_written_collectives};
}

}  // namespace rankscope
