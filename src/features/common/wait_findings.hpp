// Sums of waits as a table and as findings.
#pragma once

#include "engine/waits/wait_sums.hpp"
#include "features/common/command.hpp"

namespace rankscope {

/// `total` is all rank time.
Table sites_table(const Trace& trace, std::span<const WaitSum> sums, Time total);
Finding describe_wait(const Run& run, const WaitSum& sum, Time total);

}  // namespace rankscope
