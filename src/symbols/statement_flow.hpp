// Follows the machine code of a statement, to find where control enters and leaves it.
#pragma once

#include "format/probe_plan.hpp"

namespace rankscope::symbols {

/// `probe` comes with `module_path`, `ranges`, and as `entries` every address at which the line table begins
/// a statement of its lines. Keeps the entries that control reaches from outside, and sets `exits`.
/// Throws if the module is not x86-64 code.
void follow_statement(format::ProbeSpec& probe);

}  // namespace rankscope::symbols
