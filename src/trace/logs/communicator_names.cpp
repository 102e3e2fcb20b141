#include "trace/logs/communicator_names.hpp"

#include "base/text.hpp"

namespace rankscope {
namespace {

constexpr size_t most_outsiders = 65'536;

}  // namespace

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

LocalCommunicators CommunicatorNames::add_process(const logs::Definitions& definitions, Rank& rank) {
  LocalCommunicators local{{format::world_communicator, {CommId(0), 0, 0}}};
  std::map<Origin, size_t> made;
  std::unordered_map<uint64_t, const logs::PackedRanks*> sources;
  for (const auto& [number, definition] : definitions.communicators) {
    const auto known = local.find(definition.parent);
    const LocalCommunicator* parent = known != local.end() ? &known->second : nullptr;
    auto communicator = groups_of(definition, parent);
    if (!communicator) continue;
    const uint32_t first = std::min(communicator->own_group, communicator->peer_group);
    const uint32_t second = std::max(communicator->own_group, communicator->peer_group);
    const Origin origin(parent != nullptr ? parent->id : CommId(), definition.tag, first, second);
    std::vector<CommId>& alike = by_origin_[origin];
    const size_t nth = made[origin]++;
    if (nth == alike.size())
      alike.push_back(catalogue_.add_communicator({first, second, definition.created_by}));
    communicator->id = alike[nth];
    local[number] = *communicator;

    // A copy has its parent's topology.
    const bool inherits = definition.sources.empty() && definition.members == format::Members::as_parent;
    const logs::PackedRanks* packed = inherits ? sources[definition.parent] : &definition.sources;
    sources[number] = packed;
    if (packed != nullptr) add_neighbourhood(rank, *communicator, *packed);
  }
  // Each member may give a name of its own. The lowest rank's is kept.
  for (const auto& [number, name] : definitions.communicator_names)
    if (const auto known = local.find(number);
        known != local.end() && trace_.communicators[known->second.id].name.empty())
      trace_.communicators[known->second.id].name = valid_utf8(name);
  return local;
}

}  // namespace rankscope
