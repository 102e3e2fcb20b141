// Totals over sequences, and restoring their rules after a transform.
#include "engine/sequences/transforms.hpp"

namespace rankscope::sequences {

std::pair<Time, Time> time_covered(const Sequences& sequences) {
  Time begin = INT64_MAX, end = INT64_MIN;
  for (const Sequence& sequence : sequences.entities) {
    if (sequence.visits.empty()) continue;
    begin = std::min(begin, sequence.visits[0].begin);
    end = std::max(end, sequence.end);
  }
  return begin <= end ? std::pair(begin, end) : std::pair<Time, Time>();
}

std::vector<int64_t> visits_by_state(const Sequences& sequences) {
  std::vector<int64_t> visits(sequences.states.size());
  for (const Sequence& sequence : sequences.entities)
    for (const Visit& visit : sequence.visits)
      if (visit.state.exists()) ++visits[visit.state];
  return visits;
}

std::vector<Time> time_by_state(const Sequences& sequences) {
  std::vector<Time> times(sequences.states.size());
  for (const Sequence& sequence : sequences.entities)
    for (size_t i = 0; i < sequence.visits.size(); ++i)
      if (const StateId state = sequence.visits[i].state; state.exists()) times[state] += sequence.holding(i);
  return times;
}

void join_equal_visits(Sequence& sequence, const std::vector<State>& states) {
  size_t kept = 0;
  StateId previous;
  for (const Visit visit : sequence.visits) {
    if (visit.state != previous || (previous.exists() && !states[previous].cycle.empty()))
      sequence.visits[kept++] = visit;
    previous = visit.state;
  }
  sequence.visits.resize(kept);
}

void drop_unvisited_states(Sequences& sequences) {
  const std::vector<int64_t> visits = visits_by_state(sequences);
  if (std::ranges::find(visits, 0) == visits.end()) return;
  std::vector<StateId> renumbered(visits.size());
  std::vector<State> states;
  for (size_t state = 0; state < visits.size(); ++state) {
    if (visits[state] == 0) continue;
    renumbered[state] = StateId(states.size());
    states.push_back(std::move(sequences.states[state]));
  }
  sequences.states = std::move(states);
  for (Sequence& sequence : sequences.entities)
    for (Visit& visit : sequence.visits)
      if (visit.state.exists()) visit.state = renumbered[visit.state];
}

}  // namespace rankscope::sequences
