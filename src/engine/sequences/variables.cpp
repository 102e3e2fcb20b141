#include "engine/sequences/variables.hpp"

#include <map>
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/log.hpp"
#include "format/state_records.hpp"

namespace rankscope::sequences {
namespace {

/// A record, by the numbers of its names. Entity 0 is a thread without a name, and state 0 is none.
struct StateChange {
  Time time;
  uint64_t entity, variable, state;
};

using StreamNames = std::vector<std::string_view>;

/// They are read first, since a record that changes during a pause may refer to a name that follows it.
StreamNames names_of_stream(const RawStream& raw_stream) {
  StreamNames names(1);
  format::ByteReader in({raw_stream.bytes.begin(), raw_stream.bytes.size()});
  for (format::ByteReader fields({}); !in.at_end();)
    if (format::next_state_record(in, fields) == format::StateRecord::name) names.push_back(fields.text());
  return names;
}

/// Calls `use(change, names)` up to the first malformed record. Where a thread's sequences end, there is a
/// change to no state for each.
template <class Use>
void for_each_change(const RawStream& raw_stream, const Use& use) {
  using format::StateRecord;
  if (raw_stream.content != static_cast<uint16_t>(format::Content::states)) return;
  const StreamNames names = names_of_stream(raw_stream);
  uint64_t own_name = 0;
  std::set<uint64_t> own_variables;
  const Time* time = raw_stream.times.begin();
  format::ByteReader in({raw_stream.bytes.begin(), raw_stream.bytes.size()});
  for (format::ByteReader fields({}); !in.at_end() && time != raw_stream.times.end();) {
    const StateRecord type = format::next_state_record(in, fields);
    if (!has_time(type)) continue;
    const bool held = type == StateRecord::held;
    StateChange change{*time++, 0, 0, 0};
    held ? fields.fixed() : fields.number();
    if (held) change.state = fields.fixed();
    change.entity = fields.number();
    if (type != StateRecord::entity) change.variable = fields.number();
    if (type == StateRecord::set) change.state = fields.number();
    if (fields.failed() || std::max({change.entity, change.variable, change.state}) >= names.size()) return;
    if (type == StateRecord::entity) {
      for (const uint64_t variable : std::exchange(own_variables, {}))
        use(StateChange{change.time, own_name, variable, 0}, names);
      own_name = change.entity;
      continue;
    }
    if (change.entity == 0) {
      own_variables.insert(change.variable);
      change.entity = own_name;
    }
    use(change, names);
  }
}

/// Compares as text in the order of "fork 2" before "fork 10".
std::string natural_key(std::string_view name) {
  constexpr size_t width = 20;
  std::string key;
  for (size_t at = 0; at < name.size();) {
    const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0 && digits < width) key.append(width - digits, '0');
    key += name.substr(at, std::max<size_t>(digits, 1));
    at += std::max<size_t>(digits, 1);
  }
  return key;
}

/// One variable of one entity.
struct VariableKey {
  int rank;
  std::string_view name;  ///< empty for a thread without one
  uint32_t thread;        ///< only of such a thread
  std::string_view variable;

  auto operator<=>(const VariableKey&) const = default;
};

struct VariableTrack {
  size_t changes = 0;
  bool wanted = false;
  Sequence sequence;
};

using VariableTracks = std::map<VariableKey, VariableTrack>;

/// Calls `use(track, change, names)`.
template <class Use>
void follow_tracks(int rank, const RawStream& raw_stream, VariableTracks& tracks, const Use& use) {
  std::unordered_map<uint64_t, VariableTrack*> known;
  for_each_change(raw_stream, [&](const StateChange& change, const StreamNames& names) {
    VariableTrack*& track = known[change.entity << 32 | change.variable];
    if (track == nullptr)
      track = &tracks[{rank, names[change.entity], change.entity == 0 ? raw_stream.thread : 0,
                       names[change.variable]}];
    use(*track, change, names);
  });
}

/// Ranks and threads are named only where they tell entities apart, whichever ranks are selected.
void name_entities(VariableTracks& tracks, size_t rank_count, bool with_variable) {
  std::map<std::string_view, std::set<int>> ranks_of_name;
  std::map<int, std::set<uint32_t>> unnamed_threads;
  for (const auto& [key, track] : tracks)
    if (key.name.empty())
      unnamed_threads[key.rank].insert(key.thread);
    else
      ranks_of_name[key.name].insert(key.rank);
  for (auto& [key, track] : tracks) {
    const std::string rank = fmt::format("rank {}", key.rank);
    std::string name(key.name);
    if (!name.empty() && ranks_of_name[key.name].size() > 1) name.insert(0, rank + " ");
    if (name.empty() && unnamed_threads[key.rank].size() == 1) name = rank;
    if (name.empty()) name = fmt::format("{}thread {}", rank_count > 1 ? rank + " " : "", key.thread);
    track.sequence.entity = valid_utf8(with_variable ? fmt::format("{}/{}", name, key.variable) : name);
  }
}

/// Gives states their numbers as they turn up.
class StateNumbers {
 public:
  explicit StateNumbers(bool with_variable) : with_variable_(with_variable) {}

  void begin_raw_stream() { in_raw_stream_.clear(); }

  StateId of(const StateChange& change, const StreamNames& names) {
    if (change.state == 0) return {};
    StateId& id = in_raw_stream_[change.variable << 32 | change.state];
    if (id.exists()) return id;
    const std::string name =
        valid_utf8(with_variable_ ? fmt::format("{}={}", names[change.variable], names[change.state])
                                  : std::string(names[change.state]));
    return id = by_name_.try_emplace({natural_key(name), name}, by_name_.size()).first->second;
  }

  /// Keeps the states that are visited, in the order of their names, which no race between threads changes.
  void renumber(Sequences& all) const {
    std::vector<StateId> final(by_name_.size());
    for (const Sequence& sequence : all.entities)
      for (const Visit& visit : sequence.visits)
        if (visit.state.exists()) final[visit.state] = visit.state;
    for (const auto& [name, id] : by_name_) {
      if (!final[id].exists()) continue;
      final[id] = StateId(all.states.size());
      all.states.push_back({name.second, {}});
    }
    for (Sequence& sequence : all.entities)
      for (Visit& visit : sequence.visits)
        if (visit.state.exists()) visit.state = final[visit.state];
  }

 private:
  bool with_variable_;
  std::unordered_map<uint64_t, StateId> in_raw_stream_;
  std::map<std::pair<std::string, std::string>, StateId> by_name_;
};

/// Each pause becomes a gap, after which the state that was set last goes on.
Column<Visit> without_pauses(const Column<Visit>& changes, const Column<Interval>& pauses, Time end) {
  Column<Visit> kept;
  StateId state;
  const Visit* next = changes.begin();
  for (const Interval& pause : pauses) {
    for (; next != changes.end() && next->begin <= pause.end; ++next) {
      if (next->begin < pause.begin) kept.push_back(*next);
      state = next->state;
    }
    kept.push_back({pause.begin, {}});
    if (pause.end < end) kept.push_back({pause.end, state});
  }
  for (; next != changes.end(); ++next) kept.push_back(*next);
  return kept;
}

/// Turns changes in any order into visits, in place.
void settle_visits(Sequence& sequence, const Rank& rank) {
  Column<Visit>& visits = sequence.visits;
  if (!std::ranges::is_sorted(visits, {}, &Visit::begin)) std::ranges::stable_sort(visits, {}, &Visit::begin);
  sequence.end = std::max(rank.last_seen, visits.back().begin);
  if (!rank.pauses.empty()) visits = without_pauses(visits, rank.pauses, sequence.end);
  size_t count = 0;
  for (const Visit& visit : visits)
    if (count == 0 ? visit.state.exists() : visits[count - 1].state != visit.state) visits[count++] = visit;
  if (count > 0 && !visits[count - 1].state.exists()) sequence.end = visits[--count].begin;
  visits.resize(count);
}

void check_variables(const VariableTracks& tracks, std::span<const std::string> wanted) {
  std::set<std::string> names;
  for (const auto& [key, track] : tracks) names.insert(valid_utf8(key.variable));
  const std::vector known(names.begin(), names.end());
  for (const std::string& name : wanted)
    if (!names.contains(name))
      throw Error("no state variable is called '{}'; the trace has {}{}", name,
                  known.empty() ? "none" : show_list(known), suggestion(name, known));
}

}  // namespace

std::vector<std::string> state_variables(const Trace& trace) {
  std::set<std::string> found;
  for (const Rank& rank : trace.ranks)
    for (const RawStream& raw_stream : rank.raw_streams) {
      std::set<uint64_t> seen;
      for_each_change(raw_stream, [&](const StateChange& change, const StreamNames& names) {
        if (seen.insert(change.variable).second) found.insert(valid_utf8(names[change.variable]));
      });
    }
  return {found.begin(), found.end()};
}

Sequences read_variables(const Trace& trace, const Selection& selection,
                         std::span<const std::string> variables, std::vector<int>& rank_of_entity) {
  // Counting first keeps the memory to what the visits need.
  VariableTracks tracks;
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
    for (const RawStream& raw_stream : trace.ranks[rank].raw_streams)
      follow_tracks(rank, raw_stream, tracks, [](VariableTrack& track, auto&&...) { ++track.changes; });
  check_variables(tracks, variables);
  name_entities(tracks, trace.ranks.size(), variables.size() > 1);
  std::multimap<std::string, VariableTracks::value_type*> in_order;
  for (auto& entry : tracks) {
    auto& [key, track] = entry;
    track.wanted =
        selection.has_rank(key.rank) && std::ranges::count(variables, valid_utf8(key.variable)) > 0;
    if (!track.wanted) continue;
    track.sequence.visits.reserve(track.changes);
    in_order.emplace(natural_key(track.sequence.entity), &entry);
  }

  StateNumbers states(variables.size() > 1);
  const auto add = [&](VariableTrack& track, const StateChange& change, const StreamNames& names) {
    if (track.wanted) track.sequence.visits.push_back({change.time, states.of(change, names)});
  };
  for (const int rank : selection.ranks())
    for (const RawStream& raw_stream : trace.ranks[rank].raw_streams) {
      states.begin_raw_stream();
      follow_tracks(rank, raw_stream, tracks, add);
    }

  Sequences all;
  rank_of_entity.clear();
  for (const auto& [order, entry] : in_order) {
    auto& [key, track] = *entry;
    settle_visits(track.sequence, trace.ranks[key.rank]);
    if (track.sequence.visits.empty()) continue;
    all.entities.push_back(std::move(track.sequence));
    rank_of_entity.push_back(key.rank);
  }
  states.renumber(all);
  return all;
}

}  // namespace rankscope::sequences
