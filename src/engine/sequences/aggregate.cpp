// The transform `aggregate`: each occurrence of a run of states becomes one visit to a composite state.
#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/sequences/transforms.hpp"

namespace rankscope::sequences {
namespace {

StateId state_called(const Sequences& sequences, const std::string& name) {
  const auto found = std::ranges::find(sequences.states, name, &State::name);
  return found == sequences.states.end() ? StateId() : StateId(found - sequences.states.begin());
}

/// Knuth, Morris and Pratt's search, fed one state at a time.
class RunMatcher {
 public:
  explicit RunMatcher(const StateRun& run) : run_(run), border_(run.size() + 1) {
    for (size_t i = 1; i < run.size(); ++i) border_[i + 1] = advance(border_[i], run[i]);
  }

  /// How much of the run is matched after `state`, if `matched` states were before it.
  size_t advance(size_t matched, StateId state) const {
    while (matched > 0 && run_[matched] != state) matched = border_[matched];
    return run_[matched] == state ? matched + 1 : 0;
  }

 private:
  const StateRun& run_;
  std::vector<size_t> border_;
};

/// Returns how often the run occurred.
int64_t replace_run(Sequences& sequences, const StateRun& run, const std::string& name) {
  const RunMatcher matcher(run);
  const StateId composite(sequences.states.size());
  std::vector<Time> times(run.size());
  int64_t repetitions = 0;
  for (Sequence& sequence : sequences.entities) {
    Column<Visit>& visits = sequence.visits;
    size_t kept = 0, matched = 0;
    for (size_t i = 0; i < visits.size(); ++i) {
      visits[kept++] = visits[i];
      matched = matcher.advance(matched, visits[i].state);
      if (matched < run.size()) continue;
      const size_t first = kept - run.size();
      for (size_t k = 0; k + 1 < run.size(); ++k) times[k] += sequence.holding(first + k);
      times.back() += sequence.holding(i);
      visits[first].state = composite;
      kept = first + 1;
      matched = 0;
      ++repetitions;
    }
    visits.resize(kept);
  }
  if (repetitions == 0) return 0;
  State state{name};
  state.cycle.reserve(run.size());
  for (size_t k = 0; k < run.size(); ++k)
    state.cycle.emplace_back(sequences.states[run[k]].name,
                             seconds(times[k]) / static_cast<double>(repetitions));
  sequences.states.push_back(std::move(state));
  return repetitions;
}

std::string repetitions_note(int64_t repetitions, const StateRun& run, const std::string& name) {
  return fmt::format("Aggregated {} of {} states into '{}'.", show_count(repetitions, "run"), run.size(),
                     printable(name));
}

/// "A>B>C", which is the same in every run that has the cycle.
std::string composite_name(const Sequences& sequences, const StateRun& run) {
  constexpr size_t longest = 6;
  std::string stem = sequences.states[run[0]].name;
  for (size_t k = 1; k < std::min(run.size(), longest); ++k)
    stem.append(">").append(sequences.states[run[k]].name);
  if (run.size() > longest) stem += fmt::format(">+{}", run.size() - longest);
  std::string name = stem;
  for (int copy = 2; state_called(sequences, name).exists(); ++copy) name = fmt::format("{}({})", stem, copy);
  return name;
}

void aggregate_found(Sequences& sequences, Notes& notes) {
  const size_t before = notes.size();
  for (const StateRun& run : find_recurring_runs(sequences)) {
    const std::string name = composite_name(sequences, run);
    if (const int64_t repetitions = replace_run(sequences, run, name))
      notes.push_back(repetitions_note(repetitions, run, name));
  }
  if (notes.size() == before) notes.emplace_back("Found no recurring run of states to aggregate.");
}

void aggregate_given(const Transform& transform, const std::string& name, const std::string& list,
                     Sequences& sequences, Notes& notes) {
  if (state_called(sequences, name).exists())
    throw Error("{}: there is a state '{}' already; give the run another name", transform.place,
                printable(name));
  named_states(transform, list, sequences, notes);  // for its notes and errors
  const std::vector<std::string> members = listed_names(transform, list);
  StateRun run(members.size());
  for (size_t k = 0; k < run.size(); ++k) {
    run[k] = state_called(sequences, members[k]);
    if (!run[k].exists() && members[k].find('*') != std::string::npos)
      throw Error("{}: a run takes whole names, not '{}'; merge those states first", transform.place,
                  printable(members[k]));
  }
  const int64_t repetitions =
      std::ranges::all_of(run, &StateId::exists) ? replace_run(sequences, run, name) : 0;
  notes.push_back(repetitions > 0
                      ? repetitions_note(repetitions, run, name)
                      : fmt::format("{}: the run {} does not occur.", transform.place, printable(list)));
}

}  // namespace

void aggregate_runs(const Transform& transform, Sequences& sequences, Notes& notes) {
  for (const auto& [name, list] : transform.arguments) {
    if (name.empty())
      aggregate_found(sequences, notes);
    else
      aggregate_given(transform, name, list, sequences, notes);
  }
}

}  // namespace rankscope::sequences
