// The pool of processes that run plug-ins.
#pragma once

#include "balancers/balancer.hpp"
#include "base/files.hpp"

namespace rankscope::balancers {

/// Waits for a free worker. The answer is unchecked. Throws an Error that gives only the cause.
Answer partition_in_worker(const Path& library, const std::string& method, const Problem& problem);

}  // namespace rankscope::balancers
