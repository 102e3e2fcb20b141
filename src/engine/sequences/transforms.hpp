// The single transforms behind `apply`, and what they share. Each changes the sequences in place.
#pragma once

#include <span>

#include "engine/sequences/recipe.hpp"

namespace rankscope::sequences {

using Notes = std::vector<std::string>;

/// These expect a transform that `check_transform` has passed.
void clip_sequences(const Transform& transform, Sequences& sequences, Notes& notes);
void keep_named(const Transform& transform, Sequences& sequences, Notes& notes);
void merge_states(const Transform& transform, Sequences& sequences, Notes& notes);
void combine_entities(const Transform& transform, Sequences& sequences, Notes& notes);
void aggregate_runs(const Transform& transform, Sequences& sequences, Notes& notes);
void filter_visits(const Transform& transform, Sequences& sequences, Notes& notes);

/// Throws for all that is wrong whatever the run, and puts the fixed words in lower case.
void check_transform(Transform& transform);

/// A name as a recipe has it: in quotes if need be.
std::string recipe_word(std::string_view name);
/// The names in an argument's value, without their quotes.
std::vector<std::string> listed_names(const Transform& transform, std::string_view value);
std::optional<std::string> argument_of(const Transform& transform, std::string_view name);
/// "1%" gives 0.01.
double parse_percentage(std::string_view text, std::string_view place);
/// "100-500", "100-" or "-500"; both ends count.
std::pair<size_t, size_t> parse_event_range(std::string_view text, std::string_view place);

/// Which states or entities the list names. Notes a name that matches none, and throws if none matches.
std::vector<bool> named_states(const Transform& transform, std::string_view list, const Sequences& sequences,
                               Notes& notes);
std::vector<bool> named_entities(const Transform& transform, std::string_view list,
                                 const Sequences& sequences, Notes& notes);

/// From the first visit's begin to the last end.
std::pair<Time, Time> time_covered(const Sequences& sequences);
std::vector<int64_t> visits_by_state(const Sequences& sequences);
std::vector<Time> time_by_state(const Sequences& sequences);

/// Joins equal neighbours, unless they are repetitions of a composite state, and drops a leading gap.
void join_equal_visits(Sequence& sequence, const std::vector<State>& states);
void drop_unvisited_states(Sequences& sequences);

using StateRun = std::vector<StateId>;

/// Runs of states that recur nearly always whole, the one that covers most visits first.
std::vector<StateRun> find_recurring_runs(const Sequences& sequences);

}  // namespace rankscope::sequences
