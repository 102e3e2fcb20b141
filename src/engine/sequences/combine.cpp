// The transform `combine`: the vector of several entities' states as one sequence.
#include <fmt/format.h>

#include <map>
#include <queue>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/sequences/transforms.hpp"

namespace rankscope::sequences {
namespace {

constexpr size_t most_combined_states = 10'000;
constexpr size_t most_combined_name_bytes = size_t{64} << 20;

/// The entities' present states. It keeps a sum of 64-bit hashes, so that a change costs the same however
/// many entities there are, and builds a name only for a sum that is new.
class StateVector {
 public:
  StateVector(const Transform& transform, size_t size, std::vector<State>& states)
      : place_(transform.place),
        is_counts_(argument_of(transform, "") == "counts"),
        present_(size),
        states_(states) {
    for (StateId state(0); state < states.size(); ++state) by_name_.emplace(states[state].name, state);
  }

  void set(size_t member, StateId state) {
    sum_ += hash(member, state) - hash(member, present_[member]);
    present_[member] = state;
  }

  /// None while no entity has a state.
  StateId state() {
    if (sum_ == 0) return {};
    const auto [entry, is_new] = by_sum_.try_emplace(sum_);
    if (is_new) entry->second = add_state(is_counts_ ? counts_name() : whole_name());
    return entry->second;
  }

  size_t distinct() const { return by_sum_.size(); }

 private:
  /// SplitMix64's finaliser.
  uint64_t hash(uint64_t member, StateId state) const {
    if (!state.exists()) return 0;
    uint64_t bits = ((is_counts_ ? 0 : member << 32) | state) + 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::string whole_name() const {
    std::string name;
    for (const StateId state : present_) name.append(state.exists() ? states_[state].name : "-").append("|");
    name.pop_back();
    return name;
  }

  /// In the order of the names, which is the same in every run.
  std::string counts_name() const {
    std::map<std::string_view, int> counts;
    for (const StateId state : present_)
      if (state.exists()) ++counts[states_[state].name];
    std::string name;
    for (const auto& [state, count] : counts)
      name += fmt::format("{}{} {}", name.empty() ? "" : ", ", count, state);
    return name;
  }

  StateId add_state(const std::string& name) {
    name_bytes_ += name.size();
    if (distinct() > most_combined_states || name_bytes_ > most_combined_name_bytes)
      throw Error(
          "{}: these {} entities have more than {} states together; {}merge states or keep fewer entities "
          "first",
          place_, present_.size(), show_count(static_cast<int64_t>(distinct()) - 1),
          is_counts_ ? "" : "use 'combine counts', or ");
    const auto [entry, is_new] = by_name_.try_emplace(name, states_.size());
    if (is_new) states_.push_back({name});
    return entry->second;
  }

  std::string place_;
  bool is_counts_;
  std::vector<StateId> present_;
  std::vector<State>& states_;
  uint64_t sum_ = 0;
  size_t name_bytes_ = 0;
  std::unordered_map<uint64_t, StateId> by_sum_;
  std::unordered_map<std::string, StateId> by_name_;
};

Sequence interleave(const std::vector<Sequence>& members, StateVector& vector) {
  using Change = std::pair<Time, size_t>;
  std::priority_queue<Change, std::vector<Change>, std::greater<>> changes;
  for (size_t i = 0; i < members.size(); ++i)
    if (!members[i].visits.empty()) changes.emplace(members[i].visits[0].begin, i);
  std::vector<size_t> next(members.size());
  Sequence combined;
  while (!changes.empty()) {
    const auto [time, i] = changes.top();
    changes.pop();
    const size_t index = next[i]++;
    const bool has_ended = index == members[i].visits.size();
    vector.set(i, has_ended ? StateId() : members[i].visits[index].state);
    if (!has_ended) changes.emplace(time + members[i].holding(index), i);
    if (!changes.empty() && changes.top().first != time) combined.add(time, vector.state());
    combined.end = time;
  }
  return combined;
}

}  // namespace

void combine_entities(const Transform& transform, Sequences& sequences, Notes& notes) {
  const auto list = argument_of(transform, "entities");
  const std::vector<bool> chosen = list ? named_entities(transform, *list, sequences, notes)
                                        : std::vector<bool>(sequences.entities.size(), true);
  const std::string name = listed_names(transform, argument_of(transform, "as").value_or("program")).front();
  std::vector<Sequence> members, others;
  for (size_t i = 0; i < chosen.size(); ++i)
    (chosen[i] ? members : others).push_back(std::move(sequences.entities[i]));
  if (std::ranges::find(others, name, &Sequence::entity) != others.end())
    throw Error("{}: there is an entity '{}' already; give another name with as=NAME", transform.place,
                printable(name));

  StateVector vector(transform, members.size(), sequences.states);
  Sequence combined = interleave(members, vector);
  if (combined.visits.empty()) throw Error("{}: these entities spend no time in any state", transform.place);
  combined.entity = name;
  others.insert(others.begin() + (std::ranges::find(chosen, true) - chosen.begin()), std::move(combined));
  sequences.entities = std::move(others);
  notes.push_back(fmt::format("Combined {} into '{}', which has {}.",
                              show_count(std::ssize(members), "sequence"), printable(name),
                              show_count(static_cast<int64_t>(vector.distinct()), "state")));
}

}  // namespace rankscope::sequences
