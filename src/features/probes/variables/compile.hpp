// From an expression to the steps that read it at one instruction.
#pragma once

#include "features/probes/variables/expression.hpp"
#include "features/probes/variables/locations.hpp"

namespace rankscope::probes {

struct Compiled {
  format::VariableType type{};
  Steps steps;  ///< with a `pause` between finding the value and reading it
  /// It lies in memory that is still there when the function has returned.
  bool outlives_frame = false;
};

/// Throws an Error if the expression is wrong, and Unavailable if it has no value there. With `has_begun`
/// false, the function's local variables have none.
Compiled compile_expression(const ProgramInfo& program, const Scope& scope, Locator locator,
                            const Expression& expression, bool has_begun);

}  // namespace rankscope::probes
