// A variable as a probe file names it: `step`, `grid->cells[i].mass`, `solver::u(2, k)%re`, `*count`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rankscope::probes {

struct Expression {
  /// A member, or else one index.
  struct Selector {
    std::string member;
    std::vector<Expression> variable;  ///< at most one, to which `offset` is added
    int64_t offset = 0;
  };

  std::string name;  ///< with any scopes
  std::vector<Selector> selectors;
  int stars = 0;
};

/// Throws an Error that gives only the cause.
Expression parse_expression(std::string_view text);

}  // namespace rankscope::probes
