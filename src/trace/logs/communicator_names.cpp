#include "trace/logs/communicator_names.hpp"

#include <utility>

#include "base/spmd.hpp"
#include "base/text.hpp"

namespace rankscope {
namespace {

constexpr size_t most_outsiders = 65'536;

/// The parent, the tag, both groups, and whether the parent is only where two leaders met.
using Origin = std::tuple<uint32_t, int64_t, uint32_t, uint32_t, bool>;

/// How far one process's communicators are named.
struct Naming {
  int rank;
  const logs::Definitions* about;
  LocalCommunicators local{{format::world_communicator, {CommId(0), 0, 0}}};
  std::map<Origin, size_t> made;
  std::unordered_map<uint64_t, const logs::PackedRanks*> sources;

  const LocalCommunicator* find(uint64_t number) const {
    const auto known = local.find(number);
    return known != local.end() ? &known->second : nullptr;
  }
};

class CommunicatorNames {
 public:
  CommunicatorNames(Trace& trace, Catalogue& catalogue) : trace_(trace), catalogue_(catalogue) {}

  /// False if some communicators must wait for their leader's. None does unless `follows_leaders`.
  bool advance(Naming& process, bool follows_leaders);

  size_t named() const { return named_; }

 private:
  std::optional<uint32_t> group_of(const logs::PackedRanks& packed);
  std::optional<LocalCommunicator> groups_of(const logs::Communicator& definition,
                                             const LocalCommunicator* parent);
  void add_neighbourhood(Rank& rank, const LocalCommunicator& communicator,
                         const logs::PackedRanks& packed) const;
  CommId nth_of(const Origin& origin, size_t nth, const std::string& created_by);
  void add(Naming& process, uint64_t number, const LocalCommunicator& communicator);

  Trace& trace_;
  Catalogue& catalogue_;
  std::unordered_map<logs::PackedRanks, std::optional<uint32_t>> groups_;
  std::map<std::pair<Origin, size_t>, CommId> by_origin_;
  /// What the leader named the nth intercommunicator that was made from a local one.
  std::map<std::pair<uint32_t, size_t>, CommId> led_;
  size_t named_ = 0;
};

std::optional<uint32_t> CommunicatorNames::group_of(const logs::PackedRanks& packed) {
  const auto [entry, is_new] = groups_.try_emplace(packed);
  if (!is_new) return entry->second;
  if (auto members = logs::unpack(packed, trace_.ranks.size() + most_outsiders);
      members && !members->empty()) {
    for (int& member : *members)
      if (member < 0 || member >= std::ssize(trace_.ranks)) member = outside_job;
    entry->second = catalogue_.group(*members);
  }
  return entry->second;
}

std::optional<LocalCommunicator> CommunicatorNames::groups_of(const logs::Communicator& definition,
                                                              const LocalCommunicator* parent) {
  if (definition.members != format::Members::listed)
    return parent != nullptr ? std::optional(*parent) : std::nullopt;
  const auto own = group_of(definition.local);
  if (!own) return std::nullopt;
  return LocalCommunicator{{}, *own, group_of(definition.remote).value_or(*own)};
}

void CommunicatorNames::add_neighbourhood(Rank& rank, const LocalCommunicator& communicator,
                                          const logs::PackedRanks& packed) const {
  const std::vector<int>& members = trace_.groups[communicator.peer_group];
  Neighbourhood neighbourhood{communicator.id};
  for (const int source : logs::unpack(packed, members.size() + most_outsiders).value_or(std::vector<int>()))
    if (source >= 0 && source < std::ssize(members)) neighbourhood.sources.push_back(members[source]);
  if (!neighbourhood.sources.empty()) rank.neighbourhoods.push_back(std::move(neighbourhood));
}

CommId CommunicatorNames::nth_of(const Origin& origin, size_t nth, const std::string& created_by) {
  const auto [entry, is_new] = by_origin_.try_emplace({origin, nth});
  if (is_new)
    entry->second = catalogue_.add_communicator({std::get<2>(origin), std::get<3>(origin), created_by});
  return entry->second;
}

void CommunicatorNames::add(Naming& process, uint64_t number, const LocalCommunicator& communicator) {
  ++named_;
  process.local[number] = communicator;
  // A copy has its parent's topology.
  const logs::Communicator& definition = process.about->communicators.at(number);
  const bool inherits = definition.sources.empty() && definition.members == format::Members::as_parent;
  const logs::PackedRanks* packed = inherits ? process.sources[definition.parent] : &definition.sources;
  process.sources[number] = packed;
  if (packed != nullptr) add_neighbourhood(trace_.ranks[process.rank], communicator, *packed);
}

bool CommunicatorNames::advance(Naming& process, bool follows_leaders) {
  std::set<uint64_t> waiting;
  // These count by the process's own numbers, so they do not depend on which ones wait.
  std::map<uint64_t, size_t> joined_from;
  std::map<std::tuple<uint64_t, int64_t, uint32_t, uint32_t>, size_t> met_through;
  for (const auto& [number, definition] : process.about->communicators) {
    const bool has_leader =
        follows_leaders && definition.joining && definition.created_by == "MPI_Intercomm_create";
    const logs::Joining joining = has_leader ? *definition.joining : logs::Joining();
    const LocalCommunicator* parent = process.find(definition.parent);
    std::optional<LocalCommunicator> communicator = groups_of(definition, parent);
    const LocalCommunicator groups = communicator.value_or(LocalCommunicator());
    const auto [first, second] = std::minmax(groups.own_group, groups.peer_group);
    const size_t nth_from_local = has_leader ? joined_from[joining.local]++ : 0;
    const size_t nth_meeting = has_leader ? met_through[{joining.peer, definition.tag, first, second}]++ : 0;
    if (process.sources.contains(number)) continue;
    if (waiting.contains(definition.parent) || waiting.contains(joining.local) ||
        waiting.contains(joining.peer)) {
      waiting.insert(number);
      continue;
    }
    if (!communicator) continue;
    if (const LocalCommunicator* local = process.find(joining.local)) {
      const std::pair side(static_cast<uint32_t>(local->id), nth_from_local);
      if (const LocalCommunicator* peer = process.find(joining.peer))
        led_[side] =
            nth_of({peer->id, definition.tag, first, second, true}, nth_meeting, definition.created_by);
      if (!led_.contains(side)) {
        waiting.insert(number);
        continue;
      }
      communicator->id = led_[side];
    } else {
      const Origin origin(parent != nullptr ? parent->id : CommId(), definition.tag, first, second, false);
      communicator->id = nth_of(origin, process.made[origin]++, definition.created_by);
    }
    add(process, number, *communicator);
  }
  // Each member may give a name of its own. The lowest rank's is kept.
  for (const auto& [number, name] : process.about->mpi.communicator_names)
    if (const LocalCommunicator* known = process.find(number);
        known != nullptr && trace_.communicators[known->id].name.empty())
      trace_.communicators[known->id].name = valid_utf8(name);
  return waiting.empty();
}

}  // namespace

std::vector<LocalCommunicators> name_communicators(Trace& trace, Catalogue& catalogue, const logs::Job& job) {
  CommunicatorNames names(trace, catalogue);
  std::vector<LocalCommunicators> all(trace.ranks.size());
  const spmd::Share own = spmd::share_of(all.size());
  std::vector<Naming> unfinished;
  const auto advance = [&](Naming process, bool follows_leaders) {
    if (!names.advance(process, follows_leaders))
      unfinished.push_back(std::move(process));
    else if (own.has(process.rank))
      all[process.rank] = std::move(process.local);
  };
  for (const auto& [rank, process] : job.ranks) advance({rank, &process.definitions}, true);
  // If a round names nothing, the logs of the leaders are lost.
  for (size_t before = SIZE_MAX; !unfinished.empty();) {
    const bool follows_leaders = std::exchange(before, names.named()) != names.named();
    for (Naming& process : std::exchange(unfinished, {})) advance(std::move(process), follows_leaders);
  }
  return all;
}

}  // namespace rankscope
