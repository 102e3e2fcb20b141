// The transform `filter`: brief visits and rare states give their time to a neighbour.
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/sequences/transforms.hpp"

namespace rankscope::sequences {
namespace {

std::vector<bool> states_to_fold(const Transform& transform, const Sequences& sequences, Notes& notes) {
  const auto list = argument_of(transform, "states");
  std::vector<bool> folded =
      list ? named_states(transform, *list, sequences, notes) : std::vector<bool>(sequences.states.size());
  const auto fold_below = [&](const std::vector<int64_t>& amounts, double least) {
    for (size_t i = 0; i < folded.size(); ++i)
      if (static_cast<double>(amounts[i]) < least) folded[i] = true;
  };
  if (const auto rare = argument_of(transform, "rare")) {
    const std::vector<Time> times = time_by_state(sequences);
    fold_below(times,
               parse_percentage(*rare, transform.place) * std::accumulate(times.begin(), times.end(), 0.0));
  }
  if (const auto visits = argument_of(transform, "visits"))
    fold_below(visits_by_state(sequences),
               static_cast<double>(parse_integer(*visits, transform.place, 1, INT64_MAX)));
  return folded;
}

struct FoldTally {
  int64_t folded = 0, passed = 0;
};

/// A visit that opens a stretch has none before it. It stays as a stand-in, and takes the state of the first
/// visit that passes.
void fold_visits(Sequence& sequence, const std::vector<bool>& states, Time brief, FoldTally& tally) {
  Column<Visit>& visits = sequence.visits;
  size_t kept = 0;
  bool has_stand_in = false;
  for (size_t i = 0; i < visits.size(); ++i) {
    const Visit visit = visits[i];
    const bool is_gap = !visit.state.exists();
    const bool passes = !is_gap && !states[visit.state] && sequence.holding(i) >= brief;
    const bool opens = kept == 0 || !visits[kept - 1].state.exists();
    if (passes) ++tally.passed;
    if (passes && has_stand_in) visits[kept - 1].state = visit.state;
    if (is_gap || opens || (passes && !has_stand_in))
      visits[kept++] = visit;
    else
      ++tally.folded;
    has_stand_in = !is_gap && !passes && (opens || has_stand_in);
  }
  visits.resize(kept);
}

}  // namespace

void filter_visits(const Transform& transform, Sequences& sequences, Notes& notes) {
  const std::vector<bool> states = states_to_fold(transform, sequences, notes);
  const Time brief = parse_time(argument_of(transform, "brief").value_or("0"), transform.place);
  FoldTally tally;
  for (Sequence& sequence : sequences.entities) {
    fold_visits(sequence, states, brief, tally);
    join_equal_visits(sequence, sequences.states);
  }
  if (tally.passed == 0) throw Error("{}: this filter leaves no visit; fold fewer away", transform.place);
  notes.push_back(fmt::format("Folded away {} of {}.", show_count(tally.folded),
                              show_count(tally.folded + tally.passed, "visit")));
}

}  // namespace rankscope::sequences
