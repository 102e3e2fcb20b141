// The state sequences that a command's options ask for.
#pragma once

#include "analysis/common/command.hpp"
#include "sequences/recipe.hpp"

namespace rankscope {

/// --by (activity, function, phase, or state variables), --entity, --vector, --recipe FILE and --transform LINE.
std::vector<Option> sequence_options();

struct Extracted {
  std::string by;
  sequences::Recipe recipe;
  sequences::Sequences sequences;  ///< of the selection, after the recipe
  std::vector<std::string> notes;
};

/// Without --by, the program's own state variables if it has any, and else the ranks' activity.
Extracted extract_sequences(const Run& run, const Request& request);

}  // namespace rankscope
