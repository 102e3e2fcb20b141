// Finds runs of states that recur whole. Each frequent transition is a seed, which grows at either end while
// the state there is near certain. Growth looks at a sample of the seed's places, so that the whole search
// costs three passes over the visits.
#include <map>
#include <numeric>
#include <random>

#include "engine/sequences/transforms.hpp"

namespace rankscope::sequences {
namespace {

constexpr double near_certain = 0.95;  ///< of one step
constexpr double nearly_whole = 0.9;   ///< of all steps together
constexpr double owned_share = 0.85;   ///< of a state's visits, for it to belong to a run
constexpr int64_t fewest_repetitions = 8;
constexpr size_t most_seed_states = 1024, most_seeds = 512, seed_sample = 512, most_runs = 32;
constexpr int64_t longest_run = 1000;

struct SeedPlace {
  const Sequence* sequence;
  int64_t index;
  int64_t room = INT64_MAX;  ///< the visits until the seed comes again; a longer run would overlap itself
};

struct RunSeed {
  StateId from, to;
  int64_t count = 0;
  std::vector<SeedPlace> places;
};

struct GrownRun {
  StateRun states;
  double repetitions = 0;

  double coverage() const { return repetitions * static_cast<double>(states.size()); }
};

/// Calls `use(cell, sequence, index)` for each transition between two of the most visited states.
void each_seed_transition(const Sequences& sequences, const std::vector<size_t>& order_of, auto use) {
  for (const Sequence& sequence : sequences.entities) {
    for (size_t i = 0; i + 1 < sequence.visits.size(); ++i) {
      const StateId from = sequence.visits[i].state, to = sequence.visits[i + 1].state;
      if (from.exists() && to.exists() && from != to &&
          std::max(order_of[from], order_of[to]) < most_seed_states)
        use(order_of[from] * most_seed_states + order_of[to], sequence, static_cast<int64_t>(i));
    }
  }
}

/// The most frequent first, and among equals the earliest.
std::vector<RunSeed> sample_seeds(const Sequences& sequences, const std::vector<int64_t>& visits) {
  std::vector<size_t> order(visits.size()), order_of(visits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t state) { return visits[state]; });
  for (size_t i = 0; i < order.size(); ++i) order_of[order[i]] = i;

  std::vector<int64_t> counts(std::min(visits.size(), most_seed_states) * most_seed_states);
  std::vector<size_t> cells;
  each_seed_transition(sequences, order_of, [&](size_t cell, const Sequence&, int64_t) {
    if (counts[cell]++ == 0) cells.push_back(cell);
  });
  std::erase_if(cells, [&](size_t cell) { return counts[cell] < fewest_repetitions; });
  std::ranges::stable_sort(cells, std::greater(), [&](size_t cell) { return counts[cell]; });

  std::vector<RunSeed> seeds(std::min(cells.size(), most_seeds));
  std::vector<RunSeed*> seed_of(counts.size());
  for (size_t i = 0; i < seeds.size(); ++i) {
    seeds[i] = {StateId(order[cells[i] / most_seed_states]), StateId(order[cells[i] % most_seed_states]),
                counts[cells[i]]};
    seed_of[cells[i]] = &seeds[i];
  }
  std::mt19937_64 random(1);  // a fixed stride could keep step with a cycle
  each_seed_transition(sequences, order_of, [&](size_t cell, const Sequence& sequence, int64_t index) {
    if (seed_of[cell] == nullptr) return;
    std::vector<SeedPlace>& places = seed_of[cell]->places;
    if (!places.empty() && places.back().sequence == &sequence)
      places.back().room = std::min(places.back().room, index - places.back().index);
    if (places.empty() || random() % counts[cell] < seed_sample) places.push_back({&sequence, index});
  });
  return seeds;
}

/// What a place has at `offset` from its seed, as part of a run of `length`.
StateId state_near(const SeedPlace& place, int64_t offset, int64_t length) {
  const int64_t index = place.index + offset;
  const bool fits = index >= 0 && index < std::ssize(place.sequence->visits) && length <= place.room;
  return fits ? place.sequence->visits[index].state : StateId();
}

/// A repetition that the end of its sequence cuts short says nothing against the run.
bool is_cut_short(const SeedPlace& place, int64_t offset) {
  return place.index + offset >= std::ssize(place.sequence->visits);
}

struct RunStep {
  StateId state;
  int64_t offset = 0, agreeing = 0;
  double share = 0;
};

/// Boyer and Moore's majority vote.
RunStep likeliest_step(const std::vector<SeedPlace>& places, int64_t offset, int64_t length) {
  RunStep step{.offset = offset};
  int64_t lead = 0, voters = 0;
  for (const SeedPlace& place : places) {
    if (is_cut_short(place, offset)) continue;
    const StateId state = state_near(place, offset, length);
    if (lead == 0) step.state = state;
    lead += state == step.state ? 1 : -1;
    ++voters;
  }
  if (!step.state.exists()) return step;
  for (const SeedPlace& place : places)
    step.agreeing += state_near(place, offset, length) == step.state ? 1 : 0;
  step.share = static_cast<double>(step.agreeing) / static_cast<double>(voters);
  return step;
}

/// A cycle that is never left has no entry, so it begins where its first sequence does.
void rotate_pure_cycle(StateRun& run, const std::vector<SeedPlace>& places, int64_t first) {
  const int64_t lead = places.front().index + first;
  const auto repeats = [&](const SeedPlace& place) {
    return place.room == std::ssize(run) || place.room == INT64_MAX;
  };
  if (lead >= std::ssize(run) || !std::ranges::all_of(places, repeats)) return;
  const std::span<const Visit> opening(places.front().sequence->visits.begin(), lead);
  if (std::ranges::equal(opening, std::span(run).last(lead), {}, &Visit::state))
    std::ranges::rotate(run, run.end() - lead);
}

/// Taking the surer end first makes a cycle begin where it is entered.
GrownRun grow_seed(RunSeed& seed) {
  std::vector<SeedPlace>& places = seed.places;
  const auto sampled = static_cast<double>(places.size());
  StateRun run = {seed.from, seed.to};
  double whole = 1;
  int64_t first = 0;
  for (int64_t length = 2; length < longest_run; ++length) {
    const RunStep before = likeliest_step(places, first - 1, length + 1);
    const RunStep after = likeliest_step(places, first + length, length + 1);
    const RunStep& step = before.share > after.share ? before : after;
    whole *= step.share;
    if (step.share < near_certain || whole < nearly_whole || step.agreeing < fewest_repetitions) break;
    std::erase_if(places, [&](const SeedPlace& place) {
      return state_near(place, step.offset, length + 1) != step.state;
    });
    run.insert(step.offset < 0 ? run.begin() : run.end(), step.state);
    first = std::min(first, step.offset);
  }
  rotate_pure_cycle(run, places, first);
  return {run, static_cast<double>(seed.count) * static_cast<double>(places.size()) / sampled};
}

/// Cuts from both ends the states that mostly occur elsewhere, such as the one from which a cycle is entered.
/// Returns whether what is left is more than chance.
bool trim_to_own_states(GrownRun& run, const std::vector<int64_t>& visits) {
  StateRun& states = run.states;
  const auto is_own = [&](StateId state) {
    return run.repetitions * static_cast<double>(std::ranges::count(states, state)) >=
           owned_share * static_cast<double>(visits[state]);
  };
  auto first = std::ranges::find_if(states, is_own);
  if (first == states.end()) return states.size() >= 4 && run.repetitions >= 4 * fewest_repetitions;
  const auto last = std::find_if(states.rbegin(), states.rend(), is_own).base();
  if (first != states.begin() && std::find(first, last, first[-1]) != last)
    --first;  // the first A of A B A C
  states = StateRun(first, last);
  return states.size() >= 2;
}

/// How often each transition occurs in some runs.
using TransitionRepetitions = std::map<std::pair<uint32_t, uint32_t>, double>;

TransitionRepetitions transitions_within(const GrownRun& run) {
  TransitionRepetitions repetitions;
  for (size_t k = 0; k + 1 < run.states.size(); ++k)
    repetitions[{run.states[k], run.states[k + 1]}] += run.repetitions;
  return repetitions;
}

/// Leaves out a run whose transitions those before it have used up.
std::vector<StateRun> choose_runs(std::vector<GrownRun> runs, TransitionRepetitions unused) {
  std::ranges::stable_sort(runs, std::greater(), &GrownRun::coverage);
  std::vector<StateRun> chosen;
  for (const GrownRun& run : runs) {
    const TransitionRepetitions needed = transitions_within(run);
    const auto is_used_up = [&](const auto& need) {
      return unused.try_emplace(need.first, need.second).first->second < need.second / 2;
    };
    if (chosen.size() == most_runs || std::ranges::any_of(needed, is_used_up)) continue;
    for (const auto& [transition, repetitions] : needed) unused[transition] -= repetitions;
    chosen.push_back(run.states);
  }
  return chosen;
}

}  // namespace

std::vector<StateRun> find_recurring_runs(const Sequences& sequences) {
  const std::vector<int64_t> visits = visits_by_state(sequences);
  std::vector<GrownRun> runs;
  TransitionRepetitions all, explained;
  for (RunSeed& seed : sample_seeds(sequences, visits)) {
    const double count = all[{seed.from, seed.to}] = static_cast<double>(seed.count);
    if (explained[{seed.from, seed.to}] >= nearly_whole * count) continue;
    GrownRun run = grow_seed(seed);
    if (!trim_to_own_states(run, visits)) continue;
    // A seed in a run that is found already would only give it again, or a rotation of it.
    const std::pair<uint32_t, uint32_t> closing(run.states.back(), run.states.front());
    explained[closing] = std::max(explained[closing], run.repetitions);
    for (size_t k = 0; k + 1 < run.states.size(); ++k) {
      double& repetitions = explained[{run.states[k], run.states[k + 1]}];
      repetitions = std::max(repetitions, run.repetitions);
    }
    runs.push_back(std::move(run));
  }
  return choose_runs(std::move(runs), std::move(all));
}

}  // namespace rankscope::sequences
