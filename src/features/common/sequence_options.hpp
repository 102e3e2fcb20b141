// The state sequences that a command's options ask for.
#pragma once

#include "engine/sequences/recipe.hpp"
#include "features/common/command.hpp"

namespace rankscope {

/// --by (activity, function, site, phase, or state variables), --entity, --vector, --recipe FILE and
/// --transform LINE.
std::vector<Option> sequence_options();

struct Extracted {
  std::string by;
  sequences::Recipe recipe;
  sequences::Sequences sequences;  ///< of the selection, after the recipe
  std::vector<std::string> notes;
  std::vector<std::string> warnings;  ///< names in the recipe that the run lacks
};

/// The lines of --recipe, then of --transform, then the `combine` that --vector stands for.
sequences::Recipe recipe_asked(const Request& request);

/// The values of --by that mean something for this trace.
std::vector<std::string> sequence_sources(const Engine& engine);

/// Every entity and state of the result has a visit, so there may be none.
/// Without --by, the program's first state variable (all of them for --entity or a `combine`), and else the
/// ranks' activity.
Extracted extract_sequences(const Run& run, const Request& request);

}  // namespace rankscope
