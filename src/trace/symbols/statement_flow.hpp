// Follows the machine code of a statement, to find where control enters and leaves it.
#pragma once

#include "format/probe_plan.hpp"

namespace rankscope::symbols {

/// `probe` comes with `module_path`, `ranges`, and as `entries` every address at which the line table begins
/// a statement of its lines. Keeps the entries that control reaches from outside, and sets `exits`.
/// A jump from `own` back to an entry is a loop within the statement, and no new hit.
/// Throws if the module is not x86-64 code, or if such a loop cannot be told from the next hit.
void follow_statement(format::ProbeSpec& probe, const std::vector<format::CodeRange>& own = {});

}  // namespace rankscope::symbols
