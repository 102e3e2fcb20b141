// Writes what each place of a group does as statements of the pattern language.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rankscope::patterns {

/// No rank of a suggestion does more than this, and no suggestion has more lines.
constexpr size_t most_statements = 200;

struct Action {
  bool sends = false;
  int peer = 0;            ///< a place
  std::string conditions;  ///< such as " tag 7"
  uint32_t step = 0;       ///< actions with the same step have no order among them
};

struct Role {
  std::vector<Action> actions;  ///< those with one peer in the order of their messages
  bool in_order = true;
};

/// The body of a pattern with a role for each place; places that act alike share their lines. Nothing if it
/// is too long to read.
std::optional<std::string> write_roles(const std::vector<Role>& roles);

}  // namespace rankscope::patterns
