// Transforms of state sequences, which compose. docs/states.md describes them and their file.
#pragma once

#include <optional>
#include <string_view>

#include "engine/sequences/sequence.hpp"

namespace rankscope::sequences {

/// One line of a recipe, such as `clip from=warmup`, `merge busy=eat,think` or `aggregate auto`.
struct Transform {
  std::string verb;
  /// A bare word has the name "". A value is a list as the file has it, with its quotes.
  std::vector<std::pair<std::string, std::string>> arguments;
  std::string place;  ///< for errors: FILE:LINE, or the option
};

using Recipe = std::vector<Transform>;

/// Errors name `file`, the line and the nearest right word.
Recipe parse_recipe(const std::string& file, std::string_view text);
/// Text that `parse_recipe` reads back.
std::string recipe_text(const Recipe& recipe);

/// Adds to `notes` a sentence on what each transform did. A note that begins with the transform's place
/// warns of a name that the run lacks. Throws if it has none of a list.
Sequences apply(const Recipe& recipe, Sequences sequences, std::vector<std::string>& notes);

/// When the shares of the states have settled; nothing if they are steady from the start, or never.
std::optional<Time> suggest_warm_up(const Sequences& sequences);

}  // namespace rankscope::sequences
