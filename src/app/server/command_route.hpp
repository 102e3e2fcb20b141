// Runs commands for the viewer. Whatever would touch a file is refused.
#pragma once

#include "features/common/command.hpp"
#include "features/common/route.hpp"

namespace rankscope::server {

/// A Report, with all that it refers to.
struct Analysis {
  std::deque<Engine> engines;  ///< of its own, if it names the iterations
  Request request;
  Report report;
};

std::shared_ptr<const Analysis> run_analysis(const Query& query, const std::string& name);

/// What `rankscope NAME --format json` prints.
std::string answer_command(const Query& query, const std::string& name);

/// A page of each table, sorted, with what it takes to show them.
std::string answer_result(const Query& query, const Report& report);

/// The commands that are offered, and their options.
std::string answer_commands();

}  // namespace rankscope::server
