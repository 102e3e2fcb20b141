// The pool of processes that run plug-ins.
#pragma once

#include "base/files.hpp"
#include "features/mesh/balancers/balancer.hpp"

namespace rankscope::balancers {

/// Waits for a free worker. The answer is unchecked. Throws an Error that gives only the cause.
Answer partition_in_worker(const Path& library, const std::string& method, const Problem& problem);

}  // namespace rankscope::balancers
